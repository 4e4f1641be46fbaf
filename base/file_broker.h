/*
 * A confined supervisor cannot open the user's files, so it asks the file guard for the few things
 * that it needs. This is the asking side; guard/requests.c decides. Any thread may call.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Each comes with one text. */
enum file_request {
    FILE_REQUEST_OPEN,      /* a path; gets a descriptor for reading */
    FILE_REQUEST_RENEW_LOG, /* a log's path; gets a descriptor for appending */
    FILE_REQUEST_SAVE_RULE, /* a host to allow in the project's settings */
    FILE_REQUEST_COUNT,
};

/* Each part may be left unused. */
struct file_reply {
    int fd;                /* or -1 */
    bool is_never_rotated; /* of a log: it cannot be rotated */
};

/* Sends later requests to this socket, for good. Call it before any thread exists. */
void file_broker_connect(int socket);
bool file_broker_is_connected(void);

/* `err` may be NULL. Failure leaves errno set, to EPIPE if the file guard has gone. */
MUST_USE bool file_broker_ask(enum file_request request, const char *text, struct file_reply *reply,
                              struct error *err);

/* Like open with O_RDONLY and `flags`, and like file_read, but they ask if this process is refused.
 */
MUST_USE int file_broker_open(const char *path, int flags);
MUST_USE bool file_broker_read(const char *path, struct buffer *content);
