#include "review/page/samples.h"

#include "review/page/page_json.h"

#include <string.h>

static bool starts_with(const char *kept, struct span value)
{
    size_t length = SMALLER(value.length, PAGE_LONGEST_VALUE / 2);
    return !strncmp(kept, value.data, length) && (length < value.length || kept[length] == '\n');
}

bool samples_add(struct samples *samples, struct span value, size_t *bytes)
{
    if (!value.length || samples->has_more)
        return true;
    size_t count = 0;
    for (; count < MOST_SAMPLES && samples->values[count]; count++)
        if (starts_with(samples->values[count], value))
            return true;
    if ((samples->has_more = count == MOST_SAMPLES))
        return true;
    AUTO_BUFFER struct buffer kept = {0};
    page_key_add(&kept, value);
    *bytes += buffer_length(&kept) + 2 * sizeof(void *);
    return !kept.failed &&
           (samples->values[count] = strndup(buffer_span(&kept).data, buffer_length(&kept)));
}

void samples_write(const struct samples *samples, const char *key, struct buffer *out)
{
    if (!samples->values[0])
        return;
    buffer_format(out, ",\"%s\":[", key);
    for (size_t i = 0; i < MOST_SAMPLES && samples->values[i]; i++) {
        struct span kept = span_of(samples->values[i]);
        page_json_open_item(out, "");
        page_json_add_string(out, page_key_take(&kept));
    }
    buffer_add_text(out, samples->has_more ? ",\"\"]" : "]");
}

void samples_clear(struct samples *samples)
{
    for (size_t i = 0; i < MOST_SAMPLES; i++)
        free(samples->values[i]);
}
