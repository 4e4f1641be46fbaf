/* Reads the hosts that a client names in cleartext HTTP/2 (RFC 9113), changing nothing. */
#pragma once

#include "base/cursor.h"

enum {
    H2_PREFACE_BYTES = 24
};

struct h2_hosts;

/* Returns false to stop. */
typedef bool h2_host_visitor(void *context, struct span authority);

MUST_USE struct h2_hosts *h2_hosts_new(void);

/*
 * `bytes` start at a frame. On PARSE_DONE the next `passable` bytes, which need not all have
 * arrived, name no host that `visit` has not accepted.
 */
enum parse_result h2_hosts_read_frame(struct h2_hosts *reader, struct span bytes,
                                      h2_host_visitor *visit, void *context, size_t *passable);

/* Whether a server's first bytes are a SETTINGS frame. */
bool h2_starts_with_settings(struct span bytes);

void h2_hosts_free(struct h2_hosts *reader);
