/* With --ask: connections to unlisted hosts wait here, one question for each host. */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/gate/pending_question.h"

/* Asks the user if nobody has yet. Returns CONSENT_GIVEN, CONSENT_PENDING or CONSENT_REFUSED. */
enum consent questions_hold(struct connection *conn, struct refusal *refusal);

/* Newest first. */
size_t questions_list(const struct proxy *proxy, struct pending_question *out, size_t most);
uint64_t questions_id(const struct proxy *proxy, const char *host);
void questions_answer(struct proxy *proxy, const char *host, bool granted);

/* Closes the questions that a new policy decides by itself. */
void questions_review(struct proxy *proxy);

void questions_clear(struct proxy *proxy);
