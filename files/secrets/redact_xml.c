/* For Maven's settings. An element keeps its place and loses its text. */
#include "files/secrets/redact.h"

#include <string.h>

static size_t length_up_to(struct span text, const char *mark)
{
    const char *found = memmem(text.data, text.length, mark, strlen(mark));
    return found ? (size_t)(found - text.data) : text.length;
}

static struct span take_through(struct span *rest, const char *mark)
{
    struct span taken = {rest->data,
                         SMALLER(length_up_to(*rest, mark) + strlen(mark), rest->length)};
    *rest = span_from(*rest, taken.length);
    return taken;
}

/* The only <value> in these files is that of an HTTP header, and those carry tokens. */
static bool is_secret(const struct redaction *redaction, struct span element, struct span text)
{
    struct secret_search search = {redaction->stand_ins, false};
    text = span_trim(text);
    if (span_equals(element, "value"))
        element = span_of("token");
    return !span_starts_nocase(text, "${env.") && secret_signs_mark_value(search, element, text);
}

void redact_xml(struct redaction *redaction, struct span text)
{
    struct span element = span_of("");
    while (redaction->removes_secrets && text.length) {
        bool is_data = span_starts_nocase(text, "<![CDATA[");
        if (span_starts_nocase(text, "<!--")) {
            take_through(&text, "-->");
        } else if (text.data[0] == '<' && !is_data) {
            struct span tag = take_through(&text, ">");
            element = span_from(tag, 1);
            element.length = span_find(element, " \t\r\n/>");
            redact_text(redaction, tag, true);
        } else {
            struct span content = {text.data, length_up_to(text, "<")};
            if (is_data)
                content = take_through(&text, "]]>");
            else
                text = span_from(text, content.length);
            if (is_secret(redaction, element, content))
                redaction->removed++;
            else
                redact_text(redaction, content, true);
        }
    }
    buffer_add_span(&redaction->out, text);
}
