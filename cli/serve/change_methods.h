/* diff, apply and discard. While one is pending, no further request is taken. */
#pragma once

#include "cli/serve/server.h"

method_handler method_diff, method_apply, method_discard;

/* When the pending one's pipe is readable. True if it has been answered. */
bool change_methods_hear(struct server *server);

/* Waits for the pending one, if there is any, and starts no new jail. */
void change_methods_end(struct server *server);
