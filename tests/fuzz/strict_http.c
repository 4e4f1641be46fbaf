#include "strict_http.h"

#include "fuzz.h"

#include <ctype.h>
#include <string.h>

struct reader {
    struct span rest;
    struct buffer *summary, *content;
    bool is_response;
};

struct framing {
    size_t statements;
    bool is_chunked;
    uint64_t length;
};

static struct span take_line(struct reader *reader)
{
    struct span line = take_piece(&reader->rest, span_find(reader->rest, "\r\n"));
    REQUIRE(span_equals(take_piece(&reader->rest, 2), "\r\n"));
    REQUIRE(!memchr(line.data, '\0', line.length));
    return line;
}

static void add_line(struct buffer *out, struct span line)
{
    buffer_add_span(out, line);
    buffer_add_u8(out, '\n');
}

static bool is_token(struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr("!#$%&'*+-.^_`|~", name.data[i]))
            return false;
    return name.length;
}

/* Only a response may be compressed as well. Returns whether the last coding is chunked. */
static bool read_codings(const struct reader *reader, struct span list)
{
    for (struct span word; !span_equals_nocase(list, "chunked");) {
        REQUIRE(reader->is_response && span_next_word(&list, ",", &word));
        word = span_trim(word);
        word = span_from(word, span_starts_nocase(word, "x-") ? 2 : 0);
        REQUIRE(span_equals_nocase(word, "gzip") || span_equals_nocase(word, "deflate") ||
                span_equals_nocase(word, "compress"));
        if (!(list = span_trim(list)).length)
            return false;
    }
    return true;
}

static struct framing read_fields(struct reader *reader)
{
    struct framing framing = {0};
    for (struct span line; (line = take_line(reader)).length;) {
        add_line(reader->content, line);
        struct span name = take_piece(&line, span_find(line, ":"));
        REQUIRE(is_token(name) && line.length);
        struct span value = span_trim(span_from(line, 1));
        if (span_equals_nocase(name, "Host")) {
            add_line(reader->summary, value);
        } else if (span_equals_nocase(name, "Content-Length")) {
            REQUIRE(!framing.statements++ && span_to_number(value, INT64_MAX, &framing.length));
        } else if (span_equals_nocase(name, "Transfer-Encoding")) {
            REQUIRE(!framing.statements++);
            framing.is_chunked = read_codings(reader, value);
        }
    }
    return framing;
}

static void read_bytes(struct reader *reader, uint64_t length)
{
    REQUIRE(length <= reader->rest.length);
    buffer_add_span(reader->content, take_piece(&reader->rest, (size_t)length));
}

static uint64_t read_chunk_size(struct reader *reader)
{
    struct span line = take_line(reader);
    REQUIRE(line.length && strspn(line.data, "0123456789abcdef") == line.length);
    return strtoull(line.data, NULL, 16);
}

static uint64_t read_chunks(struct reader *reader)
{
    uint64_t total = 0;
    for (uint64_t size; (size = read_chunk_size(reader)); total += size) {
        read_bytes(reader, size);
        REQUIRE(!take_line(reader).length);
    }
    REQUIRE(!read_fields(reader).statements);
    return total;
}

bool strict_http_status_has_body(unsigned status)
{
    return status >= 200 && status != 204 && status != 304;
}

/* Returns whether the message may have a body. */
static bool read_first_line(struct reader *reader)
{
    struct span line = take_line(reader);
    add_line(reader->summary, line);
    add_line(reader->content, line);
    struct span first = take_piece(&line, span_find(line, " "));
    line = span_from(line, 1);
    struct span second = take_piece(&line, span_find(line, " \t\v\f"));
    if ((reader->is_response = span_starts_nocase(first, "HTTP/"))) {
        REQUIRE(span_equals(first, "HTTP/1.1") || span_equals(first, "HTTP/1.0"));
        uint64_t status;
        REQUIRE(second.length == 3 && span_to_number(second, 999, &status));
        return strict_http_status_has_body((unsigned)status);
    }
    REQUIRE(is_token(first) && second.length);
    REQUIRE(span_equals(line, " HTTP/1.1") || span_equals(line, " HTTP/1.0"));
    return true;
}

void strict_http_read(struct span wire, struct buffer *summary, struct buffer *content)
{
    for (struct reader reader = {wire, summary, content, false}; reader.rest.length;) {
        bool has_body = read_first_line(&reader);
        struct framing framing = read_fields(&reader);
        if (!has_body)
            framing.length = 0;
        else if (framing.is_chunked)
            framing.length = read_chunks(&reader);
        else
            read_bytes(&reader, framing.length);
        buffer_add_decimal(summary, framing.length);
        buffer_add_u8(summary, '\n');
    }
}
