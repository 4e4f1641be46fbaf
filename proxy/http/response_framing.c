/*
 * Decides where a response's body ends (RFC 9112, section 6.3), and leaves its head with fields
 * that say so in only one way.
 */
#include "proxy/http/message.h"

#include <inttypes.h>

static const char coding_field[] = "Transfer-Encoding";
static const char length_field[] = "Content-Length";

struct stated {
    size_t coding_fields, coding_words, length_fields, length_words;
    char compressions[64]; /* each followed by ", " */
    bool is_chunked, has_bad_order, has_bad_length;
    uint64_t length;
};

static bool is_compression(struct span coding)
{
    static const char *const names[] = {"gzip",       "x-gzip", "deflate", "compress",
                                        "x-compress", "br",     "zstd"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_equals_nocase(coding, names[i]))
            return true;
    return false;
}

/* Servers also send "identity", "binary" and "chunked" twice. Clients decode none of those. */
static void note_codings(struct stated *stated, struct span list)
{
    stated->coding_fields++;
    for (struct span word; span_next_word(&list, ", \t", &word); stated->coding_words++) {
        if (is_compression(word))
            stated->has_bad_order |= stated->is_chunked ||
                                     !text_append(stated->compressions, sizeof stated->compressions,
                                                  "%.*s, ", (int)word.length, word.data);
        stated->is_chunked |= span_equals_nocase(word, "chunked");
    }
}

static void note_lengths(struct stated *stated, struct span list)
{
    stated->length_fields++;
    for (struct span word; span_next_word(&list, ", \t", &word); stated->length_words++) {
        uint64_t length = 0;
        stated->has_bad_length |=
            !span_to_number(span_from(word, word.data[0] == '+'), INT64_MAX, &length) ||
            (stated->length_words && length != stated->length);
        stated->length = length;
    }
}

static struct stated read_stated(const struct http_message *response)
{
    struct stated stated = {0};
    struct http_field field;
    for (size_t position = 0; http_next_field(response, &position, &field);) {
        if (span_equals_nocase(field.name, coding_field))
            note_codings(&stated, field.value);
        else if (span_equals_nocase(field.name, length_field))
            note_lengths(&stated, field.value);
    }
    stated.has_bad_length |= stated.length_fields && !stated.length_words;
    return stated;
}

/* The usual case, whose field stays as it came. */
static bool is_plain(const struct http_message *response, const struct stated *stated)
{
    struct span value;
    if (stated->coding_fields + stated->length_fields != 1)
        return !stated->coding_fields && !stated->length_fields;
    if (http_find_field(response, length_field, &value))
        return span_to_number(value, INT64_MAX, &(uint64_t){0});
    http_find_field(response, coding_field, &value);
    return span_equals_nocase(value, "chunked") && response->parser.http_minor;
}

static void drop_fields(struct http_message *response)
{
    http_drop_field(response, coding_field);
    http_drop_field(response, length_field);
}

static void write_fields_anew(struct http_message *response, const struct stated *stated)
{
    char text[sizeof stated->compressions + sizeof "chunked"];
    drop_fields(response);
    if (response->framing == HTTP_BODY_LENGTH) {
        text_format(text, sizeof text, "%" PRIu64, stated->length);
        http_add_field(response, span_of(length_field), span_of(text));
    } else if (stated->is_chunked || response->is_compressed) {
        text_format(text, sizeof text, "%s%s", stated->compressions,
                    stated->is_chunked ? "chunked" : "");
        struct span codings = span_of(text);
        codings.length -= stated->is_chunked ? 0 : 2;
        http_add_field(response, span_of(coding_field), codings);
        response->parser.http_minor = 1; /* HTTP/1.0 has no codings */
    }
}

bool http_response_has_body(const struct http_message *response)
{
    unsigned status = response->parser.status_code;
    return response->request_method != HTTP_HEAD && status >= HTTP_STATUS_OK &&
           status != HTTP_STATUS_NO_CONTENT && status != HTTP_STATUS_NOT_MODIFIED;
}

const char *http_settle_framing(struct http_message *response)
{
    unsigned status = response->parser.status_code;
    /* RFC 9110, sections 8.6 and 9.3.6: what follows these heads is no body, whatever they say. */
    if (status < HTTP_STATUS_OK ||
        (response->request_method == HTTP_CONNECT && status / 100 == 2)) {
        drop_fields(response);
        return NULL;
    }
    struct stated stated = read_stated(response);
    bool has_body = http_response_has_body(response);
    response->is_compressed = stated.compressions[0];
    if (has_body && stated.has_bad_order)
        return "its transfer codings do not end in chunked";
    if (stated.is_chunked) {
        response->framing = HTTP_BODY_CHUNKED;
    } else if (!response->is_compressed && stated.length_fields && !stated.has_bad_length) {
        response->framing = HTTP_BODY_LENGTH;
        response->content_length = stated.length;
    } else if (!response->is_compressed && stated.has_bad_length && has_body) {
        return "Content-Length is not one number";
    }
    /* Some servers do send the body that a 204 announces. */
    response->is_ambiguous |=
        status == HTTP_STATUS_NO_CONTENT && (stated.is_chunked || response->content_length);
    if (!is_plain(response, &stated)) {
        response->is_ambiguous = true;
        write_fields_anew(response, &stated);
    }
    return NULL;
}
