/* One request of the client, and why it failed. docs/serve.md has the protocol. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum fault {
    FAULT_REFUSED, /* first, so that a plain `struct error` means this */
    FAULT_PARSE,
    FAULT_REQUEST,
    FAULT_METHOD,
    FAULT_PARAMS,
    FAULT_INTERNAL,
    FAULT_FILE,
    FAULT_LIMIT,
    FAULT_UNAVAILABLE,
    FAULT_BUSY,
    FAULT_ENDED,
    FAULT_CANCELLED,
};

/* Owns `id` and `message`. */
struct request {
    json_t *id; /* NULL if no answer is wanted */
    json_t *message;
    const char *method; /* NULL if the line was no request */
    json_t *params;     /* an object, or NULL */
    enum fault fault;
    struct error err;
};

/* These evaluate to false, like fail(). */
#define request_fail(request, kind, ...) \
    ((request)->fault = (kind), fail(&(request)->err, __VA_ARGS__))
#define request_fail_memory(request) request_fail(request, FAULT_INTERNAL, "out of memory")

static inline void request_clear(struct request *request)
{
    json_decref(request->id);
    json_decref(request->message);
    *request = (struct request){0};
}
