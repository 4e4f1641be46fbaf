/* The methods that run commands, and those about a command that runs. */
#pragma once

#include "cli/serve/server.h"

method_handler method_exec, method_spawn, method_send, method_signal, method_resize, method_wait,
    method_cancel;

/* Tells the client what a spawned command has written or taken since the last call. */
void command_methods_report(struct server *server, struct served_call *served);
