/*
 * The messages that wait for the client. Each function takes over the JSON that it is given, apart
 * from the id, and takes NULL for a lack of memory. With a NULL id nothing is answered.
 */
#pragma once

#include "base/buffer.h"
#include "cli/serve/request.h"

struct writer {
    struct buffer unsent;
    int old_flags;        /* of standard output, or -1 if they were left alone */
    bool has_failed;      /* the client cannot be written to any more */
    bool has_lost_output; /* that, although the client still reads */
};

void writer_open(struct writer *writer);

void writer_answer(struct writer *writer, json_t *id, json_t *result);

/* `data`, which may be NULL, has more members for the error's data. */
void writer_refuse(struct writer *writer, json_t *id, enum fault fault, const char *message,
                   json_t *data);

void writer_notify(struct writer *writer, const char *method, json_t *params);

/* Whether so much waits that no more should be made. */
bool writer_is_full(const struct writer *writer);

/* Writes what the client takes at once. */
void writer_flush(struct writer *writer);

/* Writes the rest, for as long as the client takes some within `patience_ms`. */
void writer_close(struct writer *writer, int patience_ms);
