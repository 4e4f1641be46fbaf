#include "review/show/table.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 128 * 1024,
    MOST_BYTES = 64 << 20,
    WIDEST_COLUMN = 60, /* one longer cell must not push every other row aside */
    NARROWEST_LAST_COLUMN = 24,
    GAP = 2,
    TITLES = VERDICT_ERROR + 1,
};

static const char *const colours[] = {
    [VERDICT_NONE] = "\33[2m",        [VERDICT_ALLOW] = "\33[32m", [VERDICT_DENY] = "\33[1;31m",
    [VERDICT_WOULD_DENY] = "\33[33m", [VERDICT_ERROR] = "\33[35m", [TITLES] = "\33[1m",
};

void table_begin(struct table *table, const char *const *titles, size_t count)
{
    struct winsize size = {0};
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    *table = (struct table){
        .column_count = count,
        .screen_width = size.ws_col,
        .has_colour =
            is_terminal && !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb")),
        .batch.limit = MOST_BYTES,
    };
    buffer_add_u8(&table->batch, TITLES);
    for (size_t i = 0; i < count; i++)
        buffer_add(&table->batch, titles[i], strlen(titles[i]) + 1);
}

struct buffer *table_row(struct table *table, enum verdict verdict)
{
    if (buffer_length(&table->batch) >= BATCH_BYTES)
        table->batch.failed = !table_flush(table);
    buffer_add_u8(&table->batch, verdict);
    return &table->batch;
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t width_of(struct span cell)
{
    size_t width = 0;
    for (size_t i = 0; i < cell.length; i++)
        width += starts_character(cell.data[i]);
    return width;
}

static void measure(struct table *table)
{
    struct span rows = buffer_span(&table->batch);
    for (const char *at = rows.data; at < rows.data + rows.length;) {
        at++;
        for (size_t i = 0; i < table->column_count; i++) {
            struct span cell = span_of(at);
            size_t width = cell.length > table->widths[i] ? width_of(cell) : 0;
            table->widths[i] = LARGER(table->widths[i], SMALLER(width, WIDEST_COLUMN));
            at += cell.length + 1;
        }
    }
}

static void pad(struct buffer *out, size_t count)
{
    char *room = count ? buffer_reserve(out, count) : NULL;
    if (room) {
        memset(room, ' ', count);
        buffer_commit(out, count);
    }
}

/* Only the last cell is ever cut: the end of a host or path is what matters in it. */
static struct span shortened(const struct table *table, struct span cell, size_t used)
{
    size_t room = table->screen_width > used ? table->screen_width - used : 0;
    room = LARGER(room, NARROWEST_LAST_COLUMN);
    if (!table->screen_width || width_of(cell) <= room)
        return cell;
    size_t length = 0;
    for (size_t width = 0; (width += starts_character(cell.data[length])) <= room - strlen("...");)
        length++;
    return (struct span){cell.data, length};
}

static const char *print_row(const struct table *table, const char *at, struct buffer *out)
{
    size_t style = (uint8_t)*at++;
    size_t used = 0;
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        struct span cell = span_of(at);
        size_t width = width_of(cell);
        size_t spare = table->widths[i] > width ? table->widths[i] - width : 0;
        bool is_right = table->right_aligned >> i & 1;
        bool is_coloured = table->has_colour && (style == TITLES || i == table->coloured_column);
        at += cell.length + 1;
        owed += is_right ? spare : 0;
        if (cell.length) {
            pad(out, owed);
            used += owed;
            owed = 0;
            struct span shown = i + 1 == table->column_count && !table->keeps_last
                                    ? shortened(table, cell, used)
                                    : cell;
            if (is_coloured)
                buffer_add_text(out, colours[style]);
            buffer_add_span(out, shown);
            if (shown.length < cell.length)
                buffer_add_text(out, "...");
            if (is_coloured)
                buffer_add_text(out, "\33[0m");
        }
        used += width;
        owed += (is_right ? 0 : spare) + GAP;
    }
    buffer_add_u8(out, '\n');
    return at;
}

bool table_flush(struct table *table)
{
    AUTO_BUFFER struct buffer out = {.limit = MOST_BYTES};
    struct span rows = buffer_span(&table->batch);
    bool is_whole = !table->batch.failed;
    if (is_whole)
        measure(table);
    for (const char *at = rows.data; is_whole && at < rows.data + rows.length;)
        at = print_row(table, at, &out);
    fwrite(buffer_span(&out).data, 1, buffer_length(&out), stdout);
    buffer_clear(&table->batch);
    return is_whole && !out.failed;
}
