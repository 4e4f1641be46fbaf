#include "files/secrets/shell_paths.h"

#include "base/checked_stat.h"
#include "conf/values.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <string.h>

enum {
    DEEPEST_DEFAULTS = 4,
    LOOP_BODY_BYTES = 400,
    MOST_MENTIONED = 32, /* by one pattern */
};

static void add_literally(struct buffer *pattern, const char *text)
{
    for (; *text; text++)
        buffer_format(pattern, "%s%c", strchr("*?[]{}\\", *text) ? "\\" : "", *text);
}

static size_t name_length(struct span text)
{
    size_t length = 0;
    while (length < text.length &&
           (isalnum((unsigned char)text.data[length]) || text.data[length] == '_'))
        length++;
    return length;
}

static bool add_variable(const struct shell_scope *scope, struct span name, struct buffer *pattern)
{
    char text[128];
    text_format(text, sizeof text, "%.*s=", (int)name.length, name.data);
    for (size_t i = scope->assigned.count; i-- > 0;) {
        if (text_starts_with(scope->assigned.items[i], text)) {
            buffer_add_text(pattern, scope->assigned.items[i] + strlen(text));
            return true;
        }
    }
    text[strlen(text) - 1] = '\0';
    const char *value = !strcmp(text, "HOME") ? scope->inputs->project->home
                                              : file_inputs_variable(scope->inputs, text);
    if (value)
        add_literally(pattern, value);
    return value && *value;
}

static size_t closing_brace(struct span text)
{
    size_t at = 0;
    for (size_t depth = 1; at < text.length; at++) {
        depth += text.data[at] == '{';
        if (text.data[at] == '}' && !--depth)
            break;
    }
    return at;
}

/* Takes one reference off `rest`. If it is to its default, that is left there, with its brace. */
static bool expand_reference(const struct shell_scope *scope, struct span *rest, size_t *open,
                             struct buffer *pattern)
{
    bool has_braces = span_starts_nocase(*rest, "${");
    struct span name = span_from(*rest, has_braces ? 2 : 1);
    *rest = span_from(name, name_length(name));
    name.length = name_length(name);
    size_t operator_length = span_starts_nocase(*rest, ":") ? 2 : 1;
    bool has_default = has_braces && span_find(*rest, "-=") == operator_length - 1;
    if (has_braces && !has_default && !span_starts_nocase(*rest, "}"))
        return false;
    if (name.length && add_variable(scope, name, pattern)) {
        *rest = span_from(*rest, has_braces ? closing_brace(*rest) + 1 : 0);
        return true;
    }
    *rest = span_from(*rest, operator_length);
    return has_default && ++*open <= DEEPEST_DEFAULTS;
}

static bool expand(const struct shell_scope *scope, struct span word, struct buffer *pattern)
{
    for (size_t open = 0; word.length;) {
        char byte = word.data[0];
        if (byte == '$') {
            if (!expand_reference(scope, &word, &open, pattern))
                return false;
            continue;
        }
        word = span_from(word, 1);
        if (byte == '~' && !buffer_length(pattern) && span_find(word, "/}") == 0)
            add_literally(pattern, scope->inputs->project->home);
        else if (byte == '}' && open)
            open--;
        else if (byte != '"' && byte != '\'')
            buffer_add_u8(pattern, (uint8_t)byte);
    }
    buffer_add_u8(pattern, 0);
    return !pattern->failed && buffer_bytes(pattern)[0] == '/';
}

static void *open_folder(const char *path)
{
    return checked_opendir(path);
}

static struct dirent *read_folder(void *folder)
{
    errno = 0;
    struct dirent *entry = readdir(folder);
    checked_note(entry);
    return entry;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

bool shell_paths_expand(const struct shell_scope *scope, struct span word, struct strings *paths)
{
    AUTO_BUFFER struct buffer pattern = {0};
    if (span_find(word, "/$~") == word.length || !expand(scope, word, &pattern))
        return !pattern.failed;
    /* A file that is missed for want of memory would keep its secret. */
    glob_t found = {.gl_opendir = open_folder,
                    .gl_readdir = read_folder,
                    .gl_closedir = close_folder,
                    .gl_lstat = checked_lstat,
                    .gl_stat = checked_stat};
    bool added =
        glob(buffer_bytes(&pattern), GLOB_BRACE | GLOB_ALTDIRFUNC, NULL, &found) != GLOB_NOSPACE;
    for (size_t i = 0; added && i < found.gl_pathc; i++)
        added = strings_add(paths, found.gl_pathv[i]);
    globfree(&found);
    return added;
}

static bool note_assignment(struct shell_scope *scope, struct span name, struct span value)
{
    AUTO_BUFFER struct buffer pattern = {0};
    if (!expand(scope, value, &pattern))
        return !pattern.failed;
    return strings_adopt(&scope->assigned,
                         text_new("%.*s=%s", (int)name.length, name.data, buffer_bytes(&pattern)));
}

/* A pattern such as that of a folder of pictures names no settings, and can be slow to expand. */
static bool add_mentioned(const struct shell_scope *scope, struct span word, struct strings *named)
{
    struct span pattern = span_from(word, span_find(word, "*"));
    if (span_find(pattern, "/") < pattern.length)
        return true;
    size_t before = named->count;
    if (!shell_paths_expand(scope, word, named))
        return false;
    for (bool are_many = named->count > before + MOST_MENTIONED; are_many && named->count > before;)
        strings_remove(named, named->count - 1);
    return true;
}

/* `previous` is the word before it in the same text, or empty. */
static bool starts_command(struct span previous, struct span word)
{
    char text[16];
    text_format(text, sizeof text, "%.*s", (int)previous.length, previous.data);
    if (!previous.length ||
        value_lists("if,then,elif,else,do,{,!,builtin,command,and,or,not,begin", text))
        return true;
    const char *gap = previous.data + previous.length;
    return span_find((struct span){gap, (size_t)(word.data - gap)}, "\n;&|()`") <
           (size_t)(word.data - gap);
}

/* The dot in `jq . FILE` sources nothing. Many people have a function such as source_if_exists. */
static bool is_source_command(struct span previous, struct span word)
{
    return span_equals(word, ".") ? starts_command(previous, word)
                                  : span_equals(word, "\\.") || span_equals(word, "source") ||
                                        span_starts_nocase(word, "source_");
}

#define SEPARATORS " \t\r\n;&|()<>`"

static bool soon_sources_variable(struct span rest)
{
    rest.length = SMALLER(rest.length, LOOP_BODY_BYTES);
    bool sources = false;
    struct span previous = span_of("");
    for (struct span word; span_next_word(&rest, SEPARATORS, &word) && !span_equals(word, "done");
         previous = word) {
        if (sources && span_find(word, "$") <= 1 && span_find(word, "/") == word.length)
            return true;
        sources = is_source_command(previous, word);
    }
    return false;
}

/* With what quoted or escaped spaces join to it. */
static struct span whole_word(struct span word, const char *line_end)
{
    size_t most = (size_t)(line_end - word.data);
    char quote = '\0';
    size_t at = 0;
    /* A quote at its end closes a string that the word lies in. */
    if (span_find(word, "\"'\\") == word.length - 1 && word.data[word.length - 1] != '\\')
        return word;
    for (; at < most; at++) {
        char byte = word.data[at];
        if (byte == '\\' && at + 1 < most && word.data[at + 1] == ' ')
            at++;
        else if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = (char)(quote ? '\0' : byte);
        else if (strchr(SEPARATORS, byte) && !(quote && byte == ' '))
            break;
    }
    return quote || at < word.length ? word : (struct span){word.data, at};
}

/* `after` is the rest of the script. */
static bool find_in_line(struct shell_scope *scope, struct span line, struct span after,
                         struct strings *sourced, struct strings *named)
{
    const char *line_end = line.data + line.length;
    bool is_in_loop_list = false;
    bool sources = false;
    struct span previous = span_of("");
    for (struct span word; span_next_word(&line, SEPARATORS, &word) && word.data[0] != '#';
         previous = word) {
        struct span name = {word.data, name_length(word)};
        if (span_equals(word, "for"))
            is_in_loop_list = soon_sources_variable(
                (struct span){word.data, (size_t)(after.data - word.data) + after.length});
        is_in_loop_list &= !span_equals(word, "do");
        bool is_sourced = is_in_loop_list || sources;
        sources = is_source_command(previous, word);
        struct span whole = whole_word(word, line_end);
        bool is_noted = name.length && span_starts_nocase(span_from(word, name.length), "=")
                            ? note_assignment(scope, name, span_from(whole, name.length + 1))
                        : is_sourced ? shell_paths_expand(scope, whole, sourced)
                                     : add_mentioned(scope, word, named);
        if (!is_noted)
            return false;
    }
    return true;
}

bool shell_paths_find(struct shell_scope *scope, struct span script, struct strings *sourced,
                      struct strings *named)
{
    for (struct span line; span_next_word(&script, "\n", &line);)
        if (!find_in_line(scope, line, script, sourced, named))
            return false;
    return true;
}
