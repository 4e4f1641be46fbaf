/* Descriptor and whole-file helpers. Unless they take an error, failure leaves errno set. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/system.h"

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void fd_close(int *fd);

/* Closes a descriptor when its scope ends, unless fd_take has handed it on. */
#define AUTO_CLOSE __attribute__((cleanup(fd_close)))

MUST_USE int fd_take(int *fd);

/* False at the end of the file too. */
MUST_USE bool fd_read_exactly(int fd, void *bytes, size_t length);

/* Writes everything, waiting if the descriptor does not block by itself. */
MUST_USE bool fd_write_all(int fd, const void *bytes, size_t length);

/* The same, but says how much was written. If that is not all, errno says why. */
MUST_USE size_t fd_write_most(int fd, const void *bytes, size_t length);

/* Whether `ulimit -f` permits a file of that size. A write past it would raise a signal. */
MUST_USE bool file_size_is_allowed(size_t size);

/* Appends up to the end of the file. EFBIG if that passes the buffer's limit. */
MUST_USE bool fd_read_all(int fd, struct buffer *content);

MUST_USE bool file_read(int dir, const char *path, struct buffer *content);

/* Makes a file that does not exist yet. */
MUST_USE bool file_create(int dir, const char *path, mode_t mode, struct span content);

/* Writes to a file that exists, in one call, as the files of /proc and cgroups need. */
MUST_USE bool file_write(int dir, const char *path, const char *text);

/* Sends or receives one packet on a Unix socket, with a descriptor unless that is -1. */
MUST_USE bool fd_send_packet(int channel, const void *packet, size_t length, int fd);
MUST_USE bool fd_receive_packet(int channel, void *packet, size_t length, int *fd);

/* As fd_close, but the peer sees the end even if a child has a copy of the socket. */
void fd_hang_up(int *socket);
