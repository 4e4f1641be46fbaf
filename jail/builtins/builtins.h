/*
 * Commands that the process about to become them carries out itself, for `serve`. They have the
 * confinement of any command, but need no program in the jail.
 */
#pragma once

#include "base/error.h"

/*
 * The workload. Its standard input and output are a socket of `serve`. It writes one byte at
 * its start and for each that it reads, and exits when its input ends. With BUILTIN_STARTS_CALLS as
 * its argument, see call_starter.h.
 */
#define BUILTIN_SERVE "sandy-net:serve"
#define BUILTIN_STARTS_CALLS "start-calls"

/* These fail with status 1, and "ENOENT the reason" on standard error. */
#define BUILTIN_READ_FILE "sandy-net:read_file"   /* PATH OFFSET LENGTH */
#define BUILTIN_WRITE_FILE "sandy-net:write_file" /* PATH LENGTH replace|append MODE|- */
#define BUILTIN_LIST_DIR "sandy-net:list_dir" /* PATH; prints "MODE SIZE MTIME\0NAME\0TARGET\0" */

bool builtins_include(const char *word);

/* As command_try of jail/command.h, which comes back here for a built-in command. */
typedef int command_trier(char *const *command, struct error *err);

/* Returns only if the command is none of them. */
void builtins_run(char *const *command, command_trier *try_command);
