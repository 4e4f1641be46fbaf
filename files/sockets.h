/* The host's Unix sockets and FIFOs. A read-only mount does not stop a connection to one. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Shows those of --unix-socket and --ssh-agent. */
MUST_USE bool sockets_grant(struct file_plan *files, const struct file_inputs *inputs,
                            const struct strings *paths, struct error *err);

/* Covers those met in writable trees and, unless the kernel guards them, all bound sockets. */
MUST_USE bool sockets_mask(struct file_plan *files, bool kernel_guards_sockets, struct error *err);
