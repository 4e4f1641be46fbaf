#include "conf/document.h"

#include "base/fd.h"
#include "base/file_broker.h"
#include "conf/claude_settings.h"
#include "conf/json_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEEPEST_NESTING = 32
};

bool document_read(const char *path, bool may_be_pipe, struct buffer *content, struct error *err)
{
    content->limit = DOCUMENT_MOST_BYTES;
    AUTO_CLOSE int fd = file_broker_open(path, may_be_pipe ? 0 : O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode) && !(may_be_pipe && S_ISFIFO(status.st_mode)))
        return fail(err, "%s is not a file", path);
    if (status.st_size <= DOCUMENT_MOST_BYTES && fd_read_all(fd, content))
        return true;
    if (status.st_size > DOCUMENT_MOST_BYTES || errno == EFBIG)
        return fail(err, "%s is larger than 16 MiB", path);
    return fail_errno(err, "cannot read %s", path);
}

static bool convert_utf16(struct span *text, struct buffer *converted)
{
    size_t room = 2 * text->length;
    converted->limit = 2 * DOCUMENT_MOST_BYTES;
    char *out = buffer_reserve(converted, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t left = room;
    bool whole =
        out && iconv(converter, (char **)&text->data, &text->length, &out, &left) != (size_t)-1;
    iconv_close(converter);
    buffer_commit(converted, room - left);
    *text = buffer_span(converted);
    return whole;
}

/* Blocklists are published in that form. */
static bool is_from_hosts_file(struct span line)
{
    struct span word;
    return span_next_word(&line, " \t", &word) && span_equals(word, "0.0.0.0") &&
           span_trim(line).length;
}

static bool parse_rules(struct config *config, const char *name, struct span text,
                        struct error *err)
{
    for (unsigned number = 1; text.length; number++) {
        struct span line = {text.data, span_find(text, "\r\n")};
        text = span_from(
            text, line.length + (span_starts_nocase(span_from(text, line.length), "\r\n") ? 2 : 1));
        line.length = span_find(line, "#");
        char source[1024];
        text_format(source, sizeof source, "%s:%u", name, number);

        if (is_from_hosts_file(line))
            return fail(err,
                        "%s: this is a line of a hosts file, and would allow the name; write "
                        "`deny` in the place of 0.0.0.0",
                        source);

        /* `deny` holds until `allow` or the end of its line, so no rule after it is allowed by
         * mistake. */
        enum option_id option = OPTION_ALLOW;
        bool lacks_rule = false;
        for (struct span word; span_next_word(&line, ", \t\v\f", &word);) {
            lacks_rule = span_equals_nocase(word, "deny") || span_equals_nocase(word, "allow");
            config->listed_rules += !lacks_rule;
            if (lacks_rule)
                option = word.length == strlen("deny") ? OPTION_DENY : OPTION_ALLOW;
            else if (option == OPTION_ALLOW && span_find(word, ".:*@") == word.length &&
                     span_trim(line).length)
                return fail(err,
                            "%s: '%.*s' is neither `deny` nor `allow`; if it is a host, give it a "
                            "line of its own",
                            source, (int)SMALLER(word.length, 64), word.data);
            else if (!config_add(config, option, word, source, err))
                return false;
        }
        if (lacks_rule)
            return fail(err, "%s: a rule must follow on the same line", source);
    }
    return true;
}

/* `rest` starts outside a string. */
static const char *describe_stray(struct span rest)
{
    static const char comments[] = "JSON allows no comments";
    static const char quotes[] = "JSON takes only straight double quotes";
    static const struct {
        const char *start, *problem;
    } strays[] = {
        {"/", comments},
        {"#", comments},
        {"'", quotes},
        {"\xe2\x80\x9c", quotes},
        {"`", "this looks like a Markdown fence; remove the lines with backticks"},
        {"\xc2\xa0", "this is a no-break space, as a web page has them; use a plain one"},
    };
    for (size_t i = 0; i < COUNT_OF(strays); i++)
        if (rest.data[0] == strays[i].start[0] && span_starts_nocase(rest, strays[i].start))
            return strays[i].problem;
    return NULL;
}

/* Finds what jansson would report obscurely, or not at all. */
static const char *find_json_problem(struct span text, unsigned *line)
{
    unsigned depth = 0;
    unsigned values = 0;
    bool in_string = false;
    char previous = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        *line += byte == '\n';
        in_string ^= byte == '"';
        i += in_string && byte == '\\';
        if (in_string || strchr(" \t\r\n", byte))
            continue;
        const char *stray = describe_stray(span_from(text, i));
        if (stray)
            return stray;
        if ((byte == '}' || byte == ']') && previous == ',')
            return "JSON allows no trailing comma";
        depth += (unsigned)((byte == '{' || byte == '[') - (depth && (byte == '}' || byte == ']')));
        if (depth > DEEPEST_NESTING)
            return "nested deeper than 32";
        /* In memory, an empty object of two bytes takes hundreds. */
        values += byte == ',' || byte == '{' || byte == '[';
        if (values > CONFIG_MOST_RULES + CONFIG_MOST_VALUES)
            return "more than 210,000 values, which is the limit for a file";
        previous = byte;
    }
    return span_trim(text).length ? NULL : "the file is empty; for no settings, write {}";
}

static bool parse_json(const char *name, struct span text, json_t **root, struct error *err)
{
    unsigned line = 1;
    const char *problem = find_json_problem(text, &line);
    if (problem)
        return fail(err, "%s:%u: %s", name, line, problem);
    json_error_t details;
    if ((*root = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &details)))
        return true;
    if (details.line < 0) /* jansson's only sign of most failed allocations */
        return fail_memory(err);
    if (json_error_code(&details) == json_error_null_character)
        return fail(err, "%s:%d: a string holds a NUL character", name, details.line);
    /* jansson quotes the text nearby, which may be a password. */
    char *quotation = strstr(details.text, " near ");
    if (quotation && json_error_code(&details) != json_error_duplicate_key)
        *quotation = '\0';
    return fail(err, "%s:%d:%d: %s", name, details.line, details.column, details.text);
}

bool document_decode(const char *name, struct span *content, struct buffer *converted,
                     struct error *err)
{
    bool is_utf16 =
        span_starts_nocase(*content, "\xff\xfe") || span_starts_nocase(*content, "\xfe\xff");
    if ((is_utf16 && !convert_utf16(content, converted)) ||
        memchr(content->data, '\0', content->length))
        return fail(err, "%s is not text in UTF-8, or in UTF-16 with a byte order mark", name);
    if (span_starts_nocase(*content, "\xef\xbb\xbf"))
        *content = span_from(*content, 3);
    return true;
}

json_t *document_parse_json(const char *name, struct span content, struct error *err)
{
    AUTO_BUFFER struct buffer converted = {0};
    json_t *root = NULL;
    return document_decode(name, &content, &converted, err) && parse_json(name, content, &root, err)
               ? root
               : NULL;
}

bool document_parse(struct config *config, const char *name, struct span content,
                    struct strings *remarks, struct error *err)
{
    AUTO_BUFFER struct buffer converted = {0};
    json_auto_t *root = NULL;
    if (!document_decode(name, &content, &converted, err))
        return false;
    bool is_json = text_ends_with(name, ".json") ||
                   (!text_ends_with(name, ".conf") && span_starts_nocase(span_trim(content), "{"));
    if (!is_json)
        return parse_rules(config, name, content, err);
    if (!parse_json(name, content, &root, err))
        return false;
    struct json_place top = {config, name, "", remarks, err, root, NULL};
    return claude_settings_recognise(&top) ? claude_settings_load(&top)
                                           : json_keys_load(&top, root);
}
