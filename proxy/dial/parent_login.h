/* Which login an HTTP parent gets, and what to do when it answers 407. */
#pragma once

#include "proxy/dial/parent_refusal.h"
#include "proxy/http/message.h"

/* For a new connection to the parent: the login chosen after a 407, or else the one last used. */
void parent_login_begin(struct connection *conn);

/* Moves on to a login that the parent offers and this request has not tried. False if none is. */
MUST_USE bool parent_login_try_next(struct connection *conn);

/* "Basic", "Negotiate" or "NTLM". */
const char *parent_login_scheme(const struct connection *conn);

/* Sets what the next request carries. False if memory ran out. */
MUST_USE bool parent_login_set(struct connection *conn, struct span secret);

/* Appends the Proxy-Authorization field, if this request needs one. */
void parent_login_write(struct connection *conn, struct buffer *out);

/* Whether a 407 holds a challenge for the login in use. */
MUST_USE bool parent_login_find_challenge(const struct connection *conn,
                                          const struct http_message *response,
                                          struct buffer *challenge);

/*
 * For a response that is not success: DIAL_AGAIN if another login may do on a new connection, else
 * DIAL_REFUSED. The refusal is filled in either way.
 */
enum dial_result parent_judge_failure(struct connection *conn, const struct http_message *response,
                                      struct refusal *refusal);
