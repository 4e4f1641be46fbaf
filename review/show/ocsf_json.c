#include "review/show/ocsf_json.h"

#include "review/show/export.h"

static void add_key(struct buffer *out, const char *key)
{
    bool is_first = buffer_length(out) && out->memory[out->end - 1] == '{';
    buffer_add_text(out, is_first ? "\"" : ",\"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\":");
}

void ocsf_open(struct buffer *out, const char *key)
{
    add_key(out, key);
    buffer_add_u8(out, '{');
}

void ocsf_number(struct buffer *out, const char *key, uint64_t value)
{
    add_key(out, key);
    buffer_add_decimal(out, value);
}

void ocsf_text(struct buffer *out, const char *key, const char *value)
{
    if (value && *value) {
        add_key(out, key);
        json_add_string(out, value);
    }
}

void ocsf_written(struct buffer *out, const char *key, struct span written)
{
    if (written.length) {
        add_key(out, key);
        buffer_add_u8(out, '"');
        export_ascii(written, out);
        buffer_add_u8(out, '"');
    }
}

void ocsf_field_number(struct buffer *out, const char *key, struct span written, uint64_t most)
{
    uint64_t value;
    if (span_to_number(written, most, &value))
        ocsf_number(out, key, value);
}

void ocsf_close(struct buffer *out)
{
    buffer_add_u8(out, '}');
}
