/* Reads one configuration file: JSON, or a list of rules like network.conf. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "conf/config.h"

#include <jansson.h>

enum {
    DOCUMENT_MOST_BYTES = 16 << 20
};

/* The error's code is ENOENT if there is no such file. Only `may_be_pipe` allows waiting on one. */
MUST_USE bool document_read(const char *path, bool may_be_pipe, struct buffer *content,
                            struct error *err);

/* Makes `content` UTF-8 without a byte order mark. It may then point into `converted`. */
MUST_USE bool document_decode(const char *name, struct span *content, struct buffer *converted,
                              struct error *err);

/* Adds its settings. Keys that are ignored, and why, go to `remarks`. */
MUST_USE bool document_parse(struct config *config, const char *name, struct span content,
                             struct strings *remarks, struct error *err);

/* Only the syntax, with the same encodings and limits. */
MUST_USE json_t *document_parse_json(const char *name, struct span content, struct error *err);
