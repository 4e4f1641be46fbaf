/* What the commands that make one change to a running jail share. */
#pragma once

#include "cli/commands.h"

/* Sends the command's words as one request, so that a bad one keeps the others out too. Returns
 * the exit status. */
int change_with_words(const struct invocation *invocation, const char *op);

/* Connects to the jail, for a command that takes no words. */
MUST_USE int change_connect(const struct invocation *invocation, struct error *err);

/* Sends a request, and shows the jail's remarks. With a negative `fd`, fails and keeps `err`. */
MUST_USE bool change_request(int fd, const char *op, const char *value, struct error *err);
