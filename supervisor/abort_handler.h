/*
 * libuv aborts, without a word, when it cannot grow its table of descriptors, make its first pipe
 * or add to its epoll set. This turns that into a message and status 125. The kernel ends the
 * jail, and the next run treats this one as killed.
 */
#pragma once

void abort_handler_install(void);

/* Ends in the same way, for a caller that cannot return an error and has said why. */
_Noreturn void abort_handler_exit(void);

/* Names a socket to remove in that case, or with NULL none. */
void abort_handler_set_socket(const char *state, const char *name);
