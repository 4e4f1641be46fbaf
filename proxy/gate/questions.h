/* With --ask: connections to unlisted hosts wait here, one question for each host. */
#pragma once

#include "proxy/dial/dial.h"

/* DIAL_CONNECTED means that the user has agreed, and that dialling may begin. */
enum dial_result questions_hold(struct connection *conn, struct refusal *refusal);

/* Settles those that the policy now decides by itself. */
void questions_review(struct proxy *proxy);

void questions_clear(struct proxy *proxy);
