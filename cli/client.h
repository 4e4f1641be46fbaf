/* Talking to running jails. */
#pragma once

#include "cli/commands.h"

/* Sends a request, which it releases. Returns the reply; NULL if that is none or says it failed. */
MUST_USE json_t *client_call(int fd, json_t *request, struct error *err);

/* The same, but a suspended jail is resumed, where client_call refuses at once. */
MUST_USE json_t *client_call_resuming(int fd, json_t *request, struct error *err);

/* One request, which is borrowed. A suspended jail is left rules, and is resumed to stop. */
MUST_USE json_t *client_order(const struct project *project, const char *name, json_t *request,
                              struct error *err);

enum {
    CLIENT_NAME_SIZE = 80
};

/* Both take the jail of --jail, or else the project's only one. */
MUST_USE bool client_choose(const struct invocation *invocation, char name[CLIENT_NAME_SIZE],
                            struct error *err);
MUST_USE int client_connect(const struct invocation *invocation, struct error *err);

/* A member as text, or "". */
const char *client_text(json_t *object, const char *key);
