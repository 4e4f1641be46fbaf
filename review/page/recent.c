#include "review/page/recent.h"

#include "base/list.h"
#include "review/page/page_json.h"
#include "review/show/row.h"

#include <string.h>

enum {
    LONGEST_KEPT_LINE = 64 * 1024
};

static struct recent_line *next_line(struct recent *recent)
{
    if (recent->count == recent->most)
        return &recent->lines[recent->added % recent->most];
    struct recent_line *lines = array_grow(recent->lines, recent->count, sizeof *lines);
    if (!lines)
        return NULL;
    recent->lines = lines;
    recent->bytes += sizeof *lines;
    lines[recent->count] = (struct recent_line){0};
    return &lines[recent->count++];
}

bool recent_add(struct recent *recent, const struct record *record, uint64_t order)
{
    if (record->line.length > LONGEST_KEPT_LINE)
        return true;
    struct recent_line *line = next_line(recent);
    if (!line)
        return false;
    recent->added++;
    uint32_t length = (uint32_t)record->line.length;
    if (!line->text || length > line->room || length < line->room / 4) {
        char *text = realloc(line->text, length);
        if (!text)
            return false;
        recent->bytes = recent->bytes - line->room + length;
        line->text = text;
        line->room = length;
    }
    memcpy(line->text, record->line.data, length);
    line->length = length;
    line->order = order;
    return true;
}

void recent_write(const struct recent *recent, struct buffer *out)
{
    for (size_t i = 0; i < recent->count; i++) {
        const struct recent_line *line = &recent->lines[i];
        struct record record;
        AUTO_BUFFER struct buffer cells = {0};
        if (!line->text || !record_parse((struct span){line->text, line->length}, &record))
            continue;
        row_write(&record, &cells);
        out->failed |= cells.failed;
        page_json_open_item(out, "[");
        buffer_add_decimal(out, line->order);
        buffer_add_text(out, ",");
        page_json_add_string(out, record.of[FIELD_RUN]);
        for (struct span rest = buffer_span(&cells); rest.length && !cells.failed;
             rest = span_from(rest, strlen(rest.data) + 1)) {
            buffer_add_text(out, ",");
            json_add_string(out, rest.data);
        }
        buffer_add_text(out, "]");
    }
}

void recent_clear(struct recent *recent)
{
    for (size_t i = 0; i < recent->count; i++)
        free(recent->lines[i].text);
    free(recent->lines);
}
