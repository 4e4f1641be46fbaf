#include "review/page/page_json.h"

void page_json_open_item(struct buffer *out, const char *opening)
{
    struct span so_far = buffer_span(out);
    buffer_add_text(out, so_far.length && so_far.data[so_far.length - 1] == '[' ? "" : ",");
    buffer_add_text(out, opening);
}

void page_json_add_string(struct buffer *out, struct span value)
{
    AUTO_BUFFER struct buffer shown = {0};
    record_show(value, &shown);
    buffer_add_u8(&shown, '\0');
    out->failed |= shown.failed;
    json_add_string(out, shown.failed ? "" : buffer_span(&shown).data);
}

void page_json_add_value(struct buffer *out, const char *key, struct span value)
{
    if (!value.length)
        return;
    buffer_format(out, ",\"%s\":", key);
    page_json_add_string(out, value);
}

void page_json_add_counts(struct buffer *out, const struct counts *counts)
{
    json_add_number(out, "records", counts->records);
    json_add_number(out, "programs", counts->programs);
    json_add_number(out, "changes", counts->changes);
    json_add_number(out, "held", counts->held);
    counts_write_json(counts, out);
}

/* A cut inside an escape would leave a value that cannot be decoded. */
static size_t length_to_keep(struct span value)
{
    if (value.length <= PAGE_LONGEST_VALUE)
        return value.length;
    size_t length = 0;
    while (length < PAGE_LONGEST_VALUE - sizeof "\\u0000")
        length += value.data[length] != '\\' ? 1 : value.data[length + 1] == 'u' ? 6 : 2;
    return length;
}

void page_key_add(struct buffer *key, struct span value)
{
    size_t length = length_to_keep(value);
    buffer_add(key, value.data, length);
    buffer_add_text(key, length < value.length ? "...\n" : "\n");
}

struct span page_key_take(struct span *key)
{
    struct span value = {key->data, span_find(*key, "\n")};
    *key = span_from(*key, value.length + 1);
    return value;
}
