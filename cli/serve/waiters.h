/* The pending `wait` and `send` requests. */
#pragma once

#include "cli/serve/server.h"

MUST_USE bool waiters_check_room(const struct server *server, struct request *request);

/* `input_offset` is as in struct waiter. */
MUST_USE bool waiters_add(struct server *server, struct request *request,
                          const struct served_call *served, uint64_t input_offset);

/* Answers those of the call that can be. `result` is NULL until it has ended, and is borrowed. */
void waiters_review(struct server *server, const struct served_call *served, json_t *result);

/* Those with that id, or all if it is NULL. False if there was none. */
bool waiters_refuse(struct server *server, json_t *id, enum fault fault, const char *message);
