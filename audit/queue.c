#include "audit/queue.h"

#include "audit/line.h"

#include <errno.h>

enum {
    MOST_BYTES = 16 * 1024
};

void queue_add(struct record_queue *queue, const struct event *event, bool *is_written)
{
    struct queued_record *record = &queue->records[queue->count++];
    record->is_written = is_written;
    event_format_fields(event, &record->fields);
    queue->bytes += LINE_FRAME_BYTES + buffer_length(&record->fields);
}

bool queue_is_due(const struct record_queue *queue, const struct logfile *log)
{
    return queue->count == COUNT_OF(queue->records) || queue->bytes >= MOST_BYTES ||
           (!log->is_never_rotated &&
            (uint64_t)log->own_end + queue->bytes >= log->retention.most_bytes);
}

size_t queue_append(const struct record_queue *queue, struct logfile *log, const char *run,
                    uint64_t *sequence, struct chain_hash *link)
{
    struct chain_hash links[COUNT_OF(queue->records) + 1] = {*link};
    size_t ends[COUNT_OF(queue->records)] = {0};
    AUTO_BUFFER struct buffer start = {0};
    AUTO_BUFFER struct buffer lines = {0};
    line_start(run, &start);
    bool is_formatted = !start.failed && buffer_reserve(&lines, queue->bytes);
    for (size_t i = 0; is_formatted && i < queue->count; i++) {
        const struct buffer *fields = &queue->records[i].fields;
        size_t at = buffer_length(&lines);
        buffer_add_span(&lines, buffer_span(&start));
        links[i + 1] = line_end(&lines, at, fields, *sequence + i + 1, &links[i]);
        ends[i] = buffer_length(&lines);
        is_formatted = !fields->failed && !lines.failed;
    }
    errno = ENOMEM;
    size_t kept = is_formatted ? logfile_append_lines(log, buffer_span(&lines)) : 0;
    size_t whole = 0;
    while (kept && whole < queue->count && ends[whole] <= kept)
        whole++;
    *sequence += whole;
    *link = links[whole];
    return whole;
}

void queue_settle(struct record_queue *queue, size_t written)
{
    for (size_t i = 0; i < queue->count; i++) {
        if (queue->records[i].is_written)
            *queue->records[i].is_written = i < written;
        buffer_clear(&queue->records[i].fields);
    }
    queue->count = queue->bytes = 0;
}
