/* The host's device nodes. No other mount of a jail lets one be opened. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

/* Before the writable trees are added: a --write of a character device means --device. */
MUST_USE bool devices_take_from_writes(struct file_plan *files, struct given_paths *given,
                                       struct error *err);

/* Shows those of --device and --gpu, except what --hide names. */
MUST_USE bool devices_grant(struct file_plan *files, const struct file_inputs *inputs,
                            const struct given_paths *given, struct error *err);
