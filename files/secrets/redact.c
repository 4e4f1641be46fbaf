#include "files/secrets/redact.h"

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

/* The length of a string of TOML's in three quotes, if one starts at `at`; or 0. */
static size_t long_string_length(struct span text, size_t at)
{
    struct span rest = span_from(text, at);
    if (!span_starts_nocase(rest, "\"\"\"") && !span_starts_nocase(rest, "'''"))
        return 0;
    struct span before = span_trim((struct span){text.data, at});
    if (!before.length || before.data[before.length - 1] != '=')
        return 0;
    const char *end = memmem(rest.data + 3, rest.length - 3, rest.data, 3);
    return end ? (size_t)(end - rest.data) + 3 : rest.length;
}

/* Where a comment starts, or else the line break that neither a backslash nor a string takes. */
static size_t setting_length(struct span text)
{
    char quote = '\0';
    size_t at = 0;
    for (; at < text.length && text.data[at] != '\n' && text.data[at] != '\r'; at++) {
        char byte = text.data[at];
        size_t string = quote ? 0 : long_string_length(text, at);
        bool starts_word = !at || isspace((unsigned char)text.data[at - 1]);
        if (string)
            at += string - 1;
        else if (byte == '\\')
            at += span_starts_nocase(span_from(text, at + 1), "\r\n") ? 2 : 1;
        else if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = (char)(quote ? '\0' : byte);
        else if (!quote && starts_word && (byte == '#' || byte == ';'))
            break;
    }
    return SMALLER(at, text.length);
}

/* All the lines of one setting, with its comment and its line break. */
static struct span take_setting(struct span *rest)
{
    struct span whole = {rest->data, setting_length(*rest)};
    *rest = span_from(*rest, whole.length);
    whole.length += take_line(rest).length;
    return whole;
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
    if (ends_in(line, '['))
        skip_past(rest, "]");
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

/* In some formats a backslash continues nothing, so each line is also judged alone. */
static bool has_secret_line(const struct redaction *redaction, struct span setting)
{
    for (take_line(&setting); setting.length;)
        if (is_secret_setting(redaction, take_line(&setting), span_of("")))
            return true;
    return false;
}

struct span redact_without_comment(struct span line)
{
    size_t length = setting_length(line);
    return span_find(span_from(line, length), "#;") == 0 ? (struct span){line.data, length} : line;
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
        struct span ahead = text;
        if (redaction->is_properties && span_starts_nocase(span_trim(take_line(&ahead)), "!")) {
            text = ahead;
            continue;
        }
        struct span whole = take_setting(&text);
        struct span line = redact_without_comment(whole);
        ahead = text;
        /* A password may start with a '#' as well. */
        bool is_comment = !span_trim(line).length;
        struct span next = take_line(&ahead);
        if (!is_comment && (is_secret_setting(redaction, ends_in(line, '=') ? whole : line, next) ||
                            has_secret_line(redaction, line))) {
            drop_setting(redaction, line, &text);
            continue;
        }
        redact_text(redaction, line, true);
        if (line.length < whole.length)
            buffer_add_u8(&redaction->out, '\n');
    }
}
