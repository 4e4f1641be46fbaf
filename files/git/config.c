#include "files/git/config.h"

#include <ctype.h>
#include <string.h>

static struct span take_name(struct span text, char *out, size_t size)
{
    size_t length = 0;
    for (; length < text.length && length + 1 < size &&
           (isalnum((unsigned char)text.data[length]) || text.data[length] == '-');
         length++)
        out[length] = (char)tolower((unsigned char)text.data[length]);
    out[length] = '\0';
    return span_trim(span_from(text, length));
}

static void read_value(struct span text, char *out, size_t size)
{
    size_t length = 0;
    size_t kept = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.length && length + 1 < size; i++) {
        char byte = text.data[i];
        if (!quoted && (byte == '#' || byte == ';'))
            break;
        quoted ^= byte == '"';
        kept = byte == '"' ? length : kept;
        if (byte == '"' || (!quoted && !length && (byte == ' ' || byte == '\t')))
            continue;
        out[length++] = (char)(byte == '\\' && i + 1 < text.length ? text.data[++i] : byte);
        kept = quoted || !isspace((unsigned char)byte) ? length : kept;
    }
    out[kept] = '\0';
}

/* Returns what follows the header on its line. */
static struct span read_header(struct span text, struct git_setting *setting)
{
    struct span rest = take_name(span_from(text, 1), setting->section, sizeof setting->section);
    if (span_starts_nocase(rest, "\"")) {
        rest = span_from(rest, 1);
        rest = span_from(rest, span_find(rest, "\"") + 1);
    }
    setting->is_plain &= span_equals(rest, "]");
    return span_trim(span_from(rest, span_find(rest, "]") + 1));
}

bool git_config_next(struct span *rest, struct git_setting *setting)
{
    if (!span_next_word(rest, "\n", &setting->line))
        return false;
    struct span text = span_trim(setting->line);
    /* To git, a vertical tab or a form feed is no white space. */
    setting->is_plain = span_find(text, "\\\r") == text.length &&
                        span_find(setting->line, "\v\f") == setting->line.length &&
                        !memchr(text.data, '\0', text.length);
    if (span_starts_nocase(text, "[")) {
        setting->header = text;
        text = read_header(text, setting);
    }
    text = take_name(text, setting->key, sizeof setting->key);
    bool has_value = span_starts_nocase(text, "=");
    read_value(has_value ? span_trim(span_from(text, 1)) : span_of(""), setting->value,
               sizeof setting->value);
    setting->is_plain &= span_find(text, setting->key[0] ? "=#;" : "#;") == 0 &&
                         (!has_value || text.length < sizeof setting->value);
    return true;
}

size_t git_config_filter(struct span config, git_setting_test *keeps, const void *context,
                         struct buffer *out, char *dropped, size_t size)
{
    size_t count = 0;
    bool header_was_kept = false;
    dropped[0] = '\0';
    for (struct git_setting setting = {0}; git_config_next(&config, &setting);) {
        if (span_starts_nocase(span_trim(setting.line), "["))
            header_was_kept = setting.is_plain;
        if (setting.key[0] ? header_was_kept && !span_starts_nocase(span_trim(setting.line), "[") &&
                                 keeps(&setting, context)
                           : setting.is_plain) {
            buffer_add_span(out, setting.line);
            buffer_add_u8(out, '\n');
        } else {
            text_append(dropped, size, "%s%s.%s", count++ ? ", " : "", setting.section,
                        setting.key);
        }
    }
    return count;
}
