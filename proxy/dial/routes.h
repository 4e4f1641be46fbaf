/* Goes through the routes that a PAC script gives for a connection's target. */
#pragma once

#include "proxy/connection.h"
#include "proxy/gate/refusal.h"
#include "proxy/pac/pac.h"

struct routes {
    struct pac_query query;
    unsigned taken; /* a bit for each route */
};

/* Whether the script, and not the policy, says how the target is reached. */
bool routes_apply(const struct connection *conn);

/* Asks the script. NULL if memory ran out. */
MUST_USE struct routes *routes_new(struct connection *conn);

bool routes_are_left(const struct routes *routes);

/* Sets the connection's parent to that of the next route. Those that were down lately come last. */
MUST_USE bool routes_take_next(struct routes *routes, struct connection *conn,
                               struct refusal *refusal);

/* Notes that the connection's parent, if it has one, could not be reached. */
void routes_note_down(struct connection *conn);

/* For a script that is still being waited for. */
void routes_refuse_unanswered(const struct connection *conn, const char *when,
                              struct refusal *refusal);

/* `routes` may be NULL. */
void routes_free(struct routes *routes);
