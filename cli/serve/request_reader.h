/* Turns the client's bytes into requests. The result does not depend on how they are split. */
#pragma once

#include "base/buffer.h"
#include "cli/serve/request.h"

enum {
    READER_MOST_BYTES = 16 << 20,
    READER_MOST_VALUES = 100000, /* each takes up to a hundred times its text in memory */
    READER_MOST_ID_BYTES = 256,
    READER_PIECE_BYTES = 64 * 1024,
};

struct request_reader {
    size_t most_bytes; /* of a line, without its LF */
    struct buffer bytes;
    size_t searched;  /* so many hold no line end */
    bool is_skipping; /* the rest of a line that was refused */
    bool has_ended;   /* set by the caller; a last line then needs no end */
};

#define READER_WITH_LIMIT(most) \
    ((struct request_reader){.most_bytes = (most), .bytes.limit = (most) + 2 * READER_PIECE_BYTES})

/* At most one piece, and only while at most `most_bytes` wait. False if memory ran out. */
MUST_USE bool request_reader_add(struct request_reader *reader, struct span bytes);

/*
 * False if no whole line waits. Else fills a zeroed request, which the caller clears. For a bad
 * line that has no method, but a fault and an id, which is null unless the line shows one.
 */
MUST_USE bool request_reader_next(struct request_reader *reader, struct request *request);

void request_reader_clear(struct request_reader *reader);
