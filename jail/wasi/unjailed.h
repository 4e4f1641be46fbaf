/*
 * A module on a machine without user namespaces. Init is then an ordinary child of the supervisor.
 * Landlock keeps the runtime to the granted folders, seccomp forbids sockets, and the file guard
 * refuses writes to protected names. That last check reads a path which could change afterwards,
 * but a module cannot touch its runtime's memory, as a program could its own.
 */
#pragma once

#include "jail/linux/launcher.h"

extern const struct launcher unjailed_launcher;

/* Refuses a plan that would take a mount, and a kernel that lacks Landlock. */
MUST_USE bool unjailed_check(const struct plan *plan, struct error *err);
