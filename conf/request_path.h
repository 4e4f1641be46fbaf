/* The paths of HTTP requests, and patterns for them. Both are compared decoded. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    PATH_PATTERN_MOST_STEPS = 512
};

struct path_pattern {
    uint16_t steps[PATH_PATTERN_MOST_STEPS]; /* bytes and wildcards */
    size_t count;
};

/*
 * Decodes a path, without its query, into `out`, which has room for as many bytes. Returns NULL,
 * or why two servers might take it for different paths.
 */
const char *request_path_decode(struct span path, char *out, size_t *length);

/* One star stands for any part of a segment, and two for any number of segments. */
MUST_USE bool path_pattern_parse(struct span text, struct path_pattern *pattern, struct error *err);

/* With `loosely`, case and a last slash do not matter, as on some servers. */
bool path_pattern_matches(const struct path_pattern *pattern, struct span decoded, bool loosely);
