/*
 * Splits a script into words, and replaces only whole values, so that it still parses. Where the
 * split goes wrong, the words are still searched for signs of secrets.
 */
#include "files/secrets/redact.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS " \t\r\n;&|()<>"

enum {
    DEEPEST_NESTING = 32
};

struct script {
    struct redaction *redaction;
    struct span rest;
    struct span document_end; /* of a here-document that starts at the next line */
    bool expects_name;        /* after fish's `set` or csh's `setenv` */
};

static bool is_any(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* What closes the quote or bracket that opens at `at`, inside `closer`; or NUL. */
static char closer_for(struct span text, size_t at, char closer)
{
    char byte = text.data[at];
    char before = (char)(at ? text.data[at - 1] : '\0');
    if (byte == '`' || byte == '"' || (byte == '\'' && closer != '"'))
        return byte;
    if (byte == '(' && (before == '$' || closer == ')' || (!closer && (before == '=' || !at))))
        return ')';
    return (char)(byte == '{' && before == '$' ? '}' : '\0');
}

/* A word whose quote never closes ends with its line. */
static size_t word_length(struct span text)
{
    char open[DEEPEST_NESTING + 1] = "";
    size_t depth = 0;
    size_t at = 0;
    for (; at < text.length; at++) {
        char byte = text.data[at];
        char closer = closer_for(text, at, open[depth]);
        if (depth && byte == open[depth])
            depth--;
        else if (open[depth] == '\'')
            continue;
        else if (byte == '\\')
            at++;
        else if (byte == '#' && open[depth] == ')' && isspace((unsigned char)text.data[at - 1]))
            at += span_find(span_from(text, at), "\n");
        else if (closer && depth < DEEPEST_NESTING)
            open[++depth] = closer;
        else if (!depth && is_any(byte, SEPARATORS))
            break;
    }
    return depth ? span_find(text, "\n") : SMALLER(at, text.length);
}

static struct span take(struct script *script, size_t length)
{
    struct span taken = {script->rest.data, SMALLER(length, script->rest.length)};
    script->rest = span_from(script->rest, length);
    return taken;
}

static size_t name_length(struct span word)
{
    size_t length = 0;
    while (length < word.length &&
           (isalnum((unsigned char)word.data[length]) || word.data[length] == '_'))
        length++;
    return length;
}

static bool is_upper_case(struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (islower((unsigned char)name.data[i]))
            return false;
    return true;
}

/* A function's own `token=$1` must stay. `TOKEN=$(pass show x)` could only fail in the jail. */
static bool is_secret(const struct redaction *redaction, struct span name, struct span word)
{
    struct secret_search search = {redaction->stand_ins, false};
    struct span value = redact_unquote(word);
    bool is_literal = span_starts_nocase(word, "'") || span_find(value, "$`(") == value.length;
    if (is_literal)
        return secret_signs_in_variable(search, name, value);
    struct span referred = span_from(value, span_starts_nocase(value, "${") ? 2 : 1);
    bool is_reference =
        span_starts_nocase(value, "$") &&
        name_length(referred) + (value.data[value.length - 1] == '}') == referred.length;
    return !is_reference && (is_upper_case(name) || span_find(value, "$`(") > 0) &&
           secret_signs_mark_value(search, name, value);
}

/* Another name gets the assignment, so that the variable keeps what --env may have given it. */
static bool replace_assignment(struct redaction *redaction, struct span name, char separator,
                               struct span value)
{
    const char *stand_in = stand_ins_for(redaction->stand_ins, name);
    if (stand_in && redact_unquote(value).length)
        buffer_format(&redaction->out, "%.*s%c%s", (int)name.length, name.data, separator,
                      stand_in);
    else if (redaction->removes_secrets && is_secret(redaction, name, value))
        buffer_format(&redaction->out, "SANDY_WITHHELD_%zu%c", ++redaction->removed, separator);
    else
        return false;
    return true;
}

/* The words up to the end of the command. */
static size_t arguments_length(struct span text)
{
    size_t length = 0;
    for (size_t at = 0; at < text.length;) {
        size_t word = text.data[at] == '#' ? 0 : word_length(span_from(text, at));
        if (!word && !is_any(text.data[at], " \t"))
            break;
        at += LARGER(word, 1);
        length = word ? at : length;
    }
    return length;
}

/* `set -x NAME VALUE`, `setenv NAME VALUE`, or NAME:VALUE in fish's own file of variables. */
static bool replace_setting(struct script *script, struct span word)
{
    struct span name = {word.data, name_length(word)};
    struct span after_name = {word.data + name.length,
                              word.length - name.length + script->rest.length};
    bool has_colon = span_starts_nocase(after_name, ":");
    if (!name.length || (!has_colon && name.length < word.length))
        return false;
    size_t length = has_colon ? span_find(after_name, "\n") : arguments_length(after_name);
    struct span value = span_trim(span_from((struct span){after_name.data, length}, 1));
    if (!replace_assignment(script->redaction, name, has_colon ? ':' : ' ', value))
        return false;
    script->rest = span_from(after_name, length);
    return true;
}

/* `NAME = VALUE` assigns nothing, but people write it. Returns the length up to VALUE, or 0. */
static size_t spaced_sign_length(struct span word, struct span after)
{
    if (name_length(word) < word.length || !is_upper_case(word))
        return 0;
    size_t at = 0;
    size_t signs = 0;
    for (; at < after.length && is_any(after.data[at], " \t="); at++)
        signs += after.data[at] == '=';
    return signs == 1 ? at : 0;
}

static bool replace_spaced(struct script *script, struct span word)
{
    size_t sign = spaced_sign_length(word, script->rest);
    if (!sign)
        return false;
    struct span value = span_from(script->rest, sign);
    value.length = word_length(value);
    if (!replace_assignment(script->redaction, word, '=', value))
        return false;
    take(script, sign + value.length);
    return true;
}

/* Of the `=` or `+=` after the name that starts the word; or 0. */
static size_t sign_length(struct span word)
{
    struct span rest = span_from(word, name_length(word));
    return span_starts_nocase(rest, "+=") ? 2 : span_starts_nocase(rest, "=");
}

static void copy_word(struct script *script)
{
    struct span word = take(script, LARGER(word_length(script->rest), 1));
    struct span name = {word.data, name_length(word)};
    bool is_setting = script->expects_name && word.data[0] != '-';
    script->expects_name = (script->expects_name && !is_setting) || span_equals(word, "set") ||
                           span_equals(word, "setenv") || span_equals(word, "SETUVAR");
    bool is_replaced = name.length && sign_length(word)
                           ? replace_assignment(script->redaction, name, '=',
                                                span_from(word, name.length + sign_length(word)))
                       : is_setting ? replace_setting(script, word)
                                    : replace_spaced(script, word);
    if (is_replaced)
        return;
    /* A sign can span words, as in `--password x`, so those without a name are taken together. */
    size_t more = 0;
    for (struct span ahead = script->rest;
         !script->expects_name && ahead.length > 1 && ahead.data[0] == ' ' &&
         !is_any(ahead.data[1], SEPARATORS "#");
         ahead = span_from(script->rest, more)) {
        struct span next = {ahead.data + 1, word_length(span_from(ahead, 1))};
        if (sign_length(next) || spaced_sign_length(next, span_from(ahead, 1 + next.length)) ||
            span_equals(next, "set") || span_equals(next, "setenv"))
            break;
        more += 1 + next.length;
    }
    word.length += take(script, more).length;
    redact_text(script->redaction, word, true);
}

static void note_document(struct script *script)
{
    struct span marker = span_from(script->rest, span_starts_nocase(script->rest, "<<-") ? 3 : 2);
    while (marker.length && is_any(marker.data[0], " \t\"'\\"))
        marker = span_from(marker, 1);
    if (marker.length && isalpha((unsigned char)marker.data[0]))
        script->document_end = (struct span){marker.data, name_length(marker)};
}

static void copy_document(struct script *script)
{
    struct span end = script->document_end;
    struct span line;
    script->document_end.length = 0;
    for (struct span rest = script->rest; span_next_word(&rest, "\n", &line);) {
        line = span_trim(line);
        if (line.length == end.length && !memcmp(line.data, end.data, end.length)) {
            redact_text(script->redaction, take(script, (size_t)(line.data - script->rest.data)),
                        true);
            return;
        }
    }
}

static void copy_separator(struct script *script)
{
    char byte = script->rest.data[0];
    size_t length = span_starts_nocase(script->rest, "<<<") ? 3 : 1;
    if (length == 1 && span_starts_nocase(script->rest, "<<"))
        note_document(script);
    script->expects_name &= is_any(byte, " \t");
    buffer_add_span(&script->redaction->out, take(script, length));
    if (byte == '\n' && script->document_end.length)
        copy_document(script);
}

void redact_shell(struct redaction *redaction, struct span text)
{
    struct script script = {.redaction = redaction, .rest = text};
    if (span_starts_nocase(text, "\xef\xbb\xbf"))
        buffer_add_span(&redaction->out, take(&script, 3));
    const char *start = script.rest.data;
    while (script.rest.length) {
        const char *at = script.rest.data;
        if (*at == '#' && (at == start || is_any(at[-1], " \t\n;"))) {
            struct span comment = take(&script, span_find(script.rest, "\n"));
            /* Programs read these two. */
            if (!redaction->removes_secrets || (at == start && span_starts_nocase(comment, "#!")) ||
                span_starts_nocase(comment, "# VERSION: "))
                buffer_add_span(&redaction->out, comment);
            else /* in fish, an empty line would end a continued command */
                buffer_add_u8(&redaction->out, '#');
        } else if (is_any(*at, SEPARATORS)) {
            copy_separator(&script);
        } else {
            copy_word(&script);
        }
    }
}
