/*
 * The file methods of `serve`, inside the jail. builtins.h gives their arguments. Failure leaves
 * errno set, to EINVAL for a file that is not regular.
 */
#pragma once

#include "base/compiler.h"

MUST_USE bool file_command_read(char *const *arguments);
MUST_USE bool file_command_write(char *const *arguments);
MUST_USE bool file_command_list(char *const *arguments);
