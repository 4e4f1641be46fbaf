/* Narrowings that the client has named by a number, for `delegate`. A zeroed set is empty. */
#pragma once

#include "base/map.h"
#include "cli/serve/request.h"

struct scopes {
    struct map by_number;
    uint64_t last_number;
    size_t bytes;
};

/*
 * A new array of the narrowings of the request's scope and of its own, or NULL on failure. If
 * `lack` is set, any is refused; it completes "is not available ".
 */
MUST_USE json_t *scopes_narrowings_for(const struct scopes *scopes, struct request *request,
                                       const char *lack);

/* Returns the number for such an array, or 0 on failure. */
MUST_USE uint64_t scopes_add(struct scopes *scopes, struct request *request, json_t *narrowings);

/* That of the request. */
MUST_USE bool scopes_remove(struct scopes *scopes, struct request *request);

void scopes_clear(struct scopes *scopes);
