/*
 * Gives the file guard what mount_forget_names needs for a layer. Only on request, since that
 * keeps the overlay alive after the jail's end.
 */
#pragma once

#include "base/compiler.h"

/* In the file guard. -1 with errno set on failure. */
MUST_USE int layer_contexts_ask(int socket, const char *path);

/* In init. Closes the socket once the other end has gone. */
void layer_contexts_answer(int *socket);
