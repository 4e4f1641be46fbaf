/* Turns a failure of TLS into a refusal that tells the user what to do. */
#pragma once

#include "proxy/gate/gate.h"

/* Suggests --no-inspect, unless request rules or a secret need the host inspected. */
void tls_suggest_exemption(const struct connection *conn, struct refusal *refusal);

void tls_explain_origin_failure(const struct connection *conn, struct refusal *refusal);
