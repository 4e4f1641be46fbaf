#include "audit/line.h"

#include "audit/event.h"
#include "audit/json.h"

void line_start(const char *run, struct buffer *lines)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    event_format_start(run, &now, lines);
}

struct chain_hash line_end(struct buffer *lines, size_t at, const struct buffer *fields,
                           uint64_t sequence, const struct chain_hash *link)
{
    buffer_add_span(lines, buffer_span(fields));
    json_add_number(lines, "seq", sequence);
    struct chain_hash next = hash_chain_next(link, span_from(buffer_span(lines), at));
    buffer_add_text(lines, CHAIN_HASH_KEY);
    buffer_add_text(lines, next.hash);
    buffer_add_text(lines, "\"}\n");
    return next;
}
