/*
 * The socket files that the workload may use: those it was granted, and those it bound. Each is
 * held open, so that its number cannot pass to a file of the host. Failure leaves errno set.
 */
#pragma once

#include "files/view.h"

#include <sys/socket.h>
#include <sys/un.h>

/* After a fork. The descriptors were those of another thread. */
void socket_files_forget(void);

MUST_USE bool socket_files_grant(const struct view *view);

/* Before a bind of this socket goes ahead. Takes over the descriptor. */
void socket_files_expect(int socket);

/* After that. Waits a short time for expected binds, to let go of their sockets. */
void socket_files_await_binds(void);

/* Before a connect. After a failed bind, init's copy would keep that connection from closing. */
void socket_files_stop_expecting(int socket);

/* For an O_PATH descriptor. */
bool socket_files_allow(int file);

/* Whether a socket is bound to the file. That socket notices nothing. */
bool socket_file_is_bound(int file);

/* An address that leads this thread to the file, whatever has happened to its name. */
socklen_t socket_file_address(int file, struct sockaddr_un *address);
