#include "review/show/export.h"

#include <string.h>

enum {
    BLOCK_BYTES = 16
};

static bool is_printable(char byte)
{
    return (uint8_t)(byte - ' ') <= '~' - ' ';
}

/* Of one block, in a form that compilers turn into vector code. */
static bool is_all_printable(struct span text)
{
    uint8_t others = 0;
    if (text.length < BLOCK_BYTES)
        return false;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        others |= !is_printable(text.data[i]);
    return !others;
}

void export_ascii(struct span rest, struct buffer *out)
{
    while (rest.length) {
        size_t plain = 0;
        while (plain < rest.length && is_printable(rest.data[plain]))
            plain += is_all_printable(span_from(rest, plain)) ? BLOCK_BYTES : 1;
        buffer_add(out, rest.data, plain);
        rest = span_from(rest, plain);
        if (rest.length) /* a control can only be white space between values */
            rest = span_from(rest, (uint8_t)rest.data[0] < ' ' ? 1 : json_add_character(out, rest));
    }
}

void export_json(const struct record *record, struct buffer *out)
{
    export_ascii(span_trim(record->line), out);
    buffer_add_u8(out, '\n');
}

void export_csv_titles(struct buffer *out)
{
    for (size_t i = 0; i < FIELDS_IN_CSV; i++)
        buffer_format(out, "%s%s", field_names[i], i + 1 < FIELDS_IN_CSV ? "," : "\r\n");
}

static bool starts_formula(char byte)
{
    return byte == '=' || byte == '+' || byte == '-' || byte == '@';
}

/* Some countries' spreadsheets split at semicolons, quoted or not, so one starts a cell too. */
void export_csv_cell(struct span text, struct buffer *out)
{
    char *room = text.length ? buffer_reserve(out, 2 * text.length + 2) : NULL;
    if (!room)
        return;
    char *at = room;
    bool is_at_start = true;
    *at++ = '"';
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '"' || (is_at_start && starts_formula(byte)))
            *at++ = byte == '"' ? '"' : '\'';
        is_at_start = byte == ';' || (is_at_start && (byte == ' ' || byte == '"'));
        *at++ = byte;
    }
    *at++ = '"';
    buffer_commit(out, (size_t)(at - room));
}

static void add_decoded_cell(struct span value, struct buffer *out)
{
    AUTO_BUFFER struct buffer shown = {.limit = out->limit};
    record_show(value, &shown);
    export_csv_cell(buffer_span(&shown), out);
    out->failed |= shown.failed;
}

void export_csv(const struct record *record, struct buffer *out)
{
    for (size_t i = 0; i < FIELDS_IN_CSV; i++) {
        if (record_is_plain(record->of[i]))
            export_csv_cell(record->of[i], out);
        else
            add_decoded_cell(record->of[i], out);
        buffer_add_u8(out, i + 1 < FIELDS_IN_CSV ? ',' : '\r');
    }
    buffer_add_u8(out, '\n');
}
