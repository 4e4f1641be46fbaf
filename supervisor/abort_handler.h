/*
 * libuv aborts, without a word, when it cannot grow its table of descriptors, make its first pipe
 * or add to its epoll set. This turns that into a message and status 125. The kernel ends the
 * jail, and the next run treats this one as killed.
 */
#pragma once

void abort_handler_install(void);

/*
 * Makes an allocation that fails inside jansson end the process in the same way. Its reader would
 * drop a byte of a string and report success, so a rule or a hidden path would become another.
 */
void abort_handler_cover_json(void);

/* Ends in the same way, for a caller that cannot return an error and has said why. */
_Noreturn void abort_handler_exit(void);

/* Names a socket to remove in that case, or with NULL none. */
void abort_handler_set_socket(const char *state, const char *name);
