/* The gate's records in the audit log. */
#pragma once

#include "proxy/connection.h"
#include "proxy/gate/refusal.h"

struct name_asker {
    struct client_group *group; /* or NULL */
    struct client_socket socket;
};

void gate_log_name_refusal(struct proxy *proxy, const struct name_asker *asker,
                           const struct refusal *refusal);

void gate_log_refusal(struct connection *conn, const struct refusal *refusal);

/* Fails if the log cannot be written, because nothing may pass unrecorded. */
MUST_USE bool gate_log_open(struct connection *conn, struct refusal *refusal);
void gate_log_close(struct connection *conn);

/* Logs the bytes so far, if enough are new. Call about once a second. */
void gate_log_progress(struct connection *conn);

/* The same check for a request, which is logged only when it ends. */
MUST_USE bool gate_can_record(const struct connection *conn, struct refusal *refusal);

MUST_USE struct request_record *gate_begin_request(const struct connection *conn, const char *host,
                                                   const char *method, struct span path);

/* Logs the request if it was admitted, and frees it. It may be NULL. */
void gate_end_request(struct connection *conn, struct request_record *request, uint64_t up,
                      uint64_t down);
