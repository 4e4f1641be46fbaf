/* The grammar is that of git-config(1), "Syntax". */
#include "files/git/entries.h"

#include "base/list.h"

#include <ctype.h>
#include <string.h>

enum {
    END = -1,
    LONGEST_HEADER = 1024, /* each entry has a copy */
    MOST_ENTRIES = 20000,
};

struct parser {
    struct span rest;
    struct buffer header; /* "section" or "section.subsection" */
    struct git_entries *entries;
};

static int peek(const struct parser *parser)
{
    if (span_starts_nocase(parser->rest, "\r\n"))
        return '\n';
    return parser->rest.length ? (unsigned char)parser->rest.data[0] : END;
}

static int take(struct parser *parser)
{
    int byte = peek(parser);
    parser->rest = span_from(parser->rest, span_starts_nocase(parser->rest, "\r\n") ? 2 : 1);
    return byte;
}

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool ends_line(int byte)
{
    return byte == '\n' || byte == END;
}

static void skip_blanks(struct parser *parser)
{
    while (is_blank(peek(parser)))
        take(parser);
}

static void skip_line(struct parser *parser)
{
    while (!ends_line(take(parser)))
        continue;
}

static void read_name(struct parser *parser, bool with_dots, struct buffer *name)
{
    for (int byte; isalnum(byte = peek(parser)) || byte == '-' || (with_dots && byte == '.');)
        buffer_add_u8(name, (unsigned)tolower(take(parser)));
}

static bool read_subsection(struct parser *parser)
{
    skip_blanks(parser);
    if (take(parser) != '"')
        return false;
    buffer_add_u8(&parser->header, '.');
    for (int byte; (byte = take(parser)) != '"';) {
        byte = byte == '\\' ? take(parser) : byte;
        if (ends_line(byte))
            return false;
        buffer_add_u8(&parser->header, (unsigned)byte);
    }
    return true;
}

static bool read_header(struct parser *parser)
{
    take(parser);
    buffer_consume(&parser->header, buffer_length(&parser->header));
    read_name(parser, true, &parser->header);
    return span_find(buffer_span(&parser->header), ".") > 0 &&
           (!is_blank(peek(parser)) || read_subsection(parser)) && take(parser) == ']';
}

/* A continuation at the end of the file is refused, since it would swallow an added line. */
static bool read_escape(struct parser *parser, struct buffer *value)
{
    static const char escaped[] = "ntb\\\"";
    int byte = take(parser);
    const char *found = byte == END ? NULL : strchr(escaped, byte);
    if (found)
        buffer_add(value, &"\n\t\b\\\""[found - escaped], 1);
    return found || (byte == '\n' && peek(parser) != END);
}

/* `length` leaves out the blanks at the end. */
static bool read_value(struct parser *parser, struct buffer *value, size_t *length)
{
    bool is_quoted = false;
    for (int byte; !ends_line(byte = take(parser));) {
        if (!is_quoted && (byte == '#' || byte == ';')) {
            skip_line(parser);
            break;
        }
        bool is_space = !is_quoted && is_blank(byte);
        if (byte == '\\' && !read_escape(parser, value))
            return false;
        is_quoted ^= byte == '"';
        if (byte != '\\' && byte != '"' && (!is_space || buffer_length(value)))
            buffer_add_u8(value, (unsigned)byte);
        *length = is_space ? *length : buffer_length(value);
    }
    return !is_quoted && !value->failed;
}

static bool copy_text(char **copy, struct span text)
{
    return (*copy = strndup(text.data, text.length));
}

static bool read_setting(struct parser *parser, struct git_entry *entry)
{
    AUTO_BUFFER struct buffer key = {0};
    AUTO_BUFFER struct buffer value = {0};
    size_t length = 0;
    read_name(parser, false, &key);
    skip_blanks(parser);
    int next = take(parser);
    return !key.failed && copy_text(&entry->key, buffer_span(&key)) &&
           (ends_line(next) ||
            (next == '=' && read_value(parser, &value, &length) &&
             copy_text(&entry->value, (struct span){buffer_span(&value).data, length})));
}

static bool read_entry(struct parser *parser, const char *start)
{
    struct git_entries *entries = parser->entries;
    struct git_entry *items = entries->count < MOST_ENTRIES
                                  ? array_grow(entries->items, entries->count, sizeof *items)
                                  : NULL;
    if (!items)
        return false;
    entries->items = items;
    struct git_entry *entry = &items[entries->count++];
    *entry = (struct git_entry){0};
    if (peek(parser) == '[' ? !read_header(parser)
                            : !isalpha(peek(parser)) || !read_setting(parser, entry))
        return false;
    if (!entry->key && peek(parser) == '\n')
        take(parser);
    entry->text = (struct span){start, (size_t)(parser->rest.data - start)};
    struct span header = buffer_span(&parser->header);
    size_t dot = span_find(header, ".");
    return dot && !parser->header.failed &&
           copy_text(&entry->section, (struct span){header.data, dot}) &&
           (dot == header.length || copy_text(&entry->subsection, span_from(header, dot + 1)));
}

bool git_entries_parse(struct git_entries *entries, struct span text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *entries = (struct git_entries){0};
    struct parser parser = {text, {.limit = LONGEST_HEADER}, entries};
    if (span_starts_nocase(text, byte_order_mark))
        parser.rest = span_from(text, strlen(byte_order_mark));
    bool is_valid = !memchr(text.data, '\0', text.length);
    while (is_valid && parser.rest.length) {
        const char *start = parser.rest.data;
        skip_blanks(&parser);
        int byte = peek(&parser);
        if (ends_line(byte) || byte == '#' || byte == ';')
            skip_line(&parser);
        else
            is_valid = read_entry(&parser, start);
    }
    buffer_clear(&parser.header);
    return is_valid;
}

static void add_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            buffer_add_u8(out, '\\');
        buffer_add(out, *text == '\n' ? "n" : text, 1);
    }
}

void git_entry_format_header(const struct git_entry *entry, struct buffer *out)
{
    buffer_format(out, entry->subsection ? "[%s \"" : "[%s", entry->section);
    add_escaped(out, entry->subsection ? entry->subsection : "");
    buffer_add_text(out, entry->subsection ? "\"]\n" : "]\n");
}

void git_entry_format_setting(const struct git_entry *entry, struct buffer *out)
{
    const char *value = entry->value;
    buffer_format(out, "\t%s", entry->key);
    if (value) {
        bool needs_quotes =
            strpbrk(value, "#;\t\r") || value[0] == ' ' || text_ends_with(value, " ");
        buffer_add_text(out, needs_quotes ? " = \"" : " = ");
        add_escaped(out, value);
        buffer_add_text(out, needs_quotes ? "\"" : "");
    }
    buffer_add_u8(out, '\n');
}

void git_entries_clear(struct git_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].section);
        free(entries->items[i].subsection);
        free(entries->items[i].key);
        free(entries->items[i].value);
    }
    free(entries->items);
    *entries = (struct git_entries){0};
}
