#include "files/redact.h"

#include <ctype.h>
#include <string.h>

void redact_text(struct redaction *redaction, struct span text, bool expands)
{
    struct secret_search search = {redaction->stand_ins, expands};
    struct secret_sign sign;
    while (redaction->removes_secrets && secret_signs_find(search, text, &sign)) {
        size_t start = (size_t)(sign.place.data - text.data);
        buffer_add(&redaction->out, text.data, start);
        buffer_add_text(&redaction->out, sign.is_login ? "" : "withheld");
        text = span_from(text, start + sign.place.length);
        redaction->removed++;
    }
    buffer_add_span(&redaction->out, text);
}

struct span redact_unquote(struct span value)
{
    bool is_quoted = value.length >= 2 && span_find(value, "\"'") == 0 &&
                     value.data[value.length - 1] == value.data[0];
    return is_quoted ? (struct span){value.data + 1, value.length - 2} : value;
}

/* With its line break. */
static struct span take_line(struct span *rest)
{
    struct span line = {rest->data, SMALLER(span_find(*rest, "\r\n") + 1, rest->length)};
    line.length += line.length && span_starts_nocase(span_from(*rest, line.length - 1), "\r\n");
    *rest = span_from(*rest, line.length);
    return line;
}

void redact_split_setting(struct span line, struct span *key, struct span *value)
{
    line = span_trim(line);
    size_t end = span_find(line, "= \t");
    end = end < line.length ? end : span_find(line, ":");
    *key = (struct span){line.data, end};
    *value = span_trim(span_from(line, end));
    if (value->length && span_find(*value, "=:") == 0)
        *value = span_trim(span_from(*value, 1));
    *value = redact_unquote(*value);
    /* In npm's //host/path/:key and @scope:key, only the end says what the value is. */
    for (size_t colon; (colon = span_find(*key, ":")) + 1 < key->length;)
        *key = span_from(*key, colon + 1);
    key->length = span_find(*key, ":");
}

static size_t indentation(struct span line)
{
    return (size_t)(span_trim(line).data - line.data);
}

static bool ends_in(struct span line, char byte)
{
    line = span_trim(line);
    return line.length && line.data[line.length - 1] == byte;
}

static void skip_past(struct span *rest, const char *mark)
{
    for (struct span line = {"", 0};
         rest->length && !memmem(line.data, line.length, mark, strlen(mark));)
        line = take_line(rest);
}

/* Takes the lines that go on with the value of `line` off `rest`. */
static void skip_continuation(struct span line, struct span value, struct span *rest)
{
    const char *quotes = span_starts_nocase(value, "\"") ? "\"\"\"" : "'''";
    if (span_starts_nocase(value, quotes) || (value.length == 1 && ends_in(line, quotes[0])))
        skip_past(rest, quotes);
    else if (ends_in(line, '['))
        skip_past(rest, "]");
    for (struct span last = line; ends_in(last, '\\') && rest->length;)
        last = take_line(rest);
    bool is_block = span_find(value, "|>") == 0; /* also if the value starts on the next line */
    for (struct span ahead = *rest; is_block && ahead.length; *rest = ahead)
        if (indentation(take_line(&ahead)) <= indentation(line))
            break;
}

/* npm and yarn refuse to start if a setting refers to a variable that is not set. */
static bool refers_to_passed_variable(const struct redaction *redaction, struct span value)
{
    struct span name = span_from(value, 2);
    name.length = span_find(name, "?:-}");
    char text[256];
    text_format(text, sizeof text, "%.*s", (int)name.length, name.data);
    return span_starts_nocase(value, "${") &&
           (stand_ins_for(redaction->stand_ins, name) ||
            config_find_named(redaction->config, OPTION_ENV, text));
}

static bool has_sign_besides_logins(struct secret_search search, struct span line)
{
    for (struct secret_sign sign; secret_signs_find(search, line, &sign);
         line = span_from(line, (size_t)(sign.place.data - line.data) + sign.place.length))
        if (!sign.is_login)
            return true;
    return false;
}

static bool is_secret_setting(const struct redaction *redaction, struct span line, struct span next)
{
    struct secret_search search = {redaction->stand_ins, false};
    struct span key;
    struct span value;
    bool has_header = span_starts_nocase(span_trim(line), "[");
    redact_split_setting(has_header ? span_from(line, span_find(line, "]") + 1) : line, &key,
                         &value);
    if (refers_to_passed_variable(redaction, value))
        return false;
    if (!value.length && span_trim(next).length && indentation(next) > indentation(line) &&
        !has_header)
        value = span_trim(next);
    search.expands = true;
    bool has_sign = has_sign_besides_logins(search, line);
    search.expands = false;
    return has_sign || secret_signs_mark_value(search, key, value);
}

struct span redact_without_comment(struct span line)
{
    char quote = '\0';
    for (size_t i = 0; i < line.length; i++) {
        char byte = line.data[i];
        if (byte == '\\')
            i++;
        else if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = (char)(quote ? '\0' : byte);
        else if (!quote && (byte == '#' || byte == ';') &&
                 (!i || isspace((unsigned char)line.data[i - 1])))
            return (struct span){line.data, i};
    }
    return line;
}

static void drop_setting(struct redaction *redaction, struct span line, struct span *rest)
{
    struct span key;
    struct span value;
    redact_split_setting(line, &key, &value);
    redaction->removed++;
    /* Its settings would otherwise join the section before it. */
    if (span_starts_nocase(span_trim(line), "["))
        buffer_format(&redaction->out, "[withheld%zu]\n", redaction->removed);
    else if (memmem(line.data, line.length, "-----BEGIN ", strlen("-----BEGIN ")) &&
             !memmem(line.data, line.length, "-----END ", strlen("-----END ")))
        skip_past(rest, "-----END ");
    else
        skip_continuation(line, value, rest);
}

void redact_settings(struct redaction *redaction, struct span text)
{
    if (!redaction->removes_secrets) {
        buffer_add_span(&redaction->out, text);
        return;
    }
    if (span_starts_nocase(text, "\xef\xbb\xbf"))
        text = span_from(text, 3);
    while (text.length) {
        struct span whole = take_line(&text);
        struct span line = redact_without_comment(whole);
        struct span ahead = text;
        /* A password may start with a '#' as well. */
        bool is_comment = !span_trim(line).length;
        struct span next = take_line(&ahead);
        if (!is_comment && is_secret_setting(redaction, ends_in(line, '=') ? whole : line, next)) {
            drop_setting(redaction, line, &text);
            continue;
        }
        redact_text(redaction, line, true);
        if (line.length < whole.length)
            buffer_add_u8(&redaction->out, '\n');
    }
}
