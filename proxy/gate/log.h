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

/*
 * The record of an opening, in two steps, so that those of one turn of the loop share a write.
 * `is_written` must last from one to the other. The second fails if the log cannot be written,
 * because nothing may pass unrecorded.
 */
void gate_begin_open(struct connection *conn, bool *is_written);
MUST_USE bool gate_finish_open(const struct connection *conn, const bool *is_written,
                               struct refusal *refusal);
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
