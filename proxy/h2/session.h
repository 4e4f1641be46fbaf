/* nghttp2's sessions, their callbacks, and the limits on what a peer may send. */
#pragma once

#include "proxy/h2/state.h"

MUST_USE bool h2_session_start(struct h2_relay *relay, enum h2_party party);

/* Tells the client to start no more streams here. */
void h2_session_send_goaway(struct h2_relay *relay);
