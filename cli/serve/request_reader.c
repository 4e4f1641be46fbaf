#include "cli/serve/request_reader.h"

#include <string.h>

/* What can be told of a line without parsing it. */
struct outline {
    size_t values;
    struct span id; /* the line from the value of the outermost "id" on */
    bool is_closed; /* all its strings and brackets are */
};

bool request_reader_add(struct request_reader *reader, struct span bytes)
{
    buffer_add_span(&reader->bytes, bytes);
    return !reader->bytes.failed;
}

/* With both quotes; more than the text has if the string does not end. */
static size_t string_length(struct span text)
{
    size_t at = 1;
    while (at < text.length && text.data[at] != '"')
        at += text.data[at] == '\\' ? 2 : 1;
    return at + 1;
}

static struct outline outline_of(struct span line)
{
    struct outline outline = {.values = 1};
    struct span last_string = {0};
    int64_t depth = 0;
    size_t at = 0;
    while (at < line.length) {
        char byte = line.data[at];
        size_t length = byte == '"' ? string_length(span_from(line, at)) : 1;
        if (byte == '"')
            last_string = (struct span){line.data + at, SMALLER(length, line.length - at)};
        if (byte == ':' && depth == 1 && span_equals(last_string, "\"id\""))
            outline.id = span_from(line, at + 1);
        depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        outline.values += byte == ',' || byte == '{' || byte == '[';
        at += length;
    }
    outline.is_closed = at == line.length && !depth;
    return outline;
}

static bool is_id(const json_t *value)
{
    return json_is_number(value) || json_is_null(value) ||
           (json_is_string(value) && json_string_length(value) <= READER_MOST_ID_BYTES);
}

/* A client that waits for an id would never learn of an error without it. */
static json_t *salvage_id(struct span text)
{
    json_error_t error;
    text.length = SMALLER(text.length, (size_t)8 * READER_MOST_ID_BYTES);
    json_auto_t *id = text.length ? json_loadb(text.data, text.length,
                                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error)
                                  : NULL;
    /* At the very end, a number may have been cut. */
    return is_id(id) && (size_t)error.position < text.length ? json_incref(id) : json_null();
}

static bool check_envelope(struct request *request)
{
    json_t *message = request->message;
    json_t *id = json_object_get(message, "id");
    json_t *version = json_object_get(message, "jsonrpc");
    json_t *method = json_object_get(message, "method");
    json_t *params = json_object_get(message, "params");
    if (json_is_array(message))
        return request_fail(request, FAULT_REQUEST,
                            "batches are not taken; send one request a line");
    if (!json_is_object(message))
        return request_fail(request, FAULT_REQUEST, "a request must be a JSON object");
    if (id && !is_id(id))
        return request_fail(request, FAULT_REQUEST,
                            "id must be a number, or a string of up to %d bytes",
                            READER_MOST_ID_BYTES);
    request->id = json_incref(id);
    if (json_string_length(version) != 3 || strcmp(json_string_value(version), "2.0") != 0)
        return request_fail(request, FAULT_REQUEST, "a request needs \"jsonrpc\":\"2.0\"");
    if (!json_is_string(method) || strlen(json_string_value(method)) != json_string_length(method))
        return request_fail(request, FAULT_REQUEST, "a request needs the name of a method");
    bool is_none =
        !params || json_is_null(params) || (json_is_array(params) && !json_array_size(params));
    if (!is_none && !json_is_object(params))
        return request_fail(request, FAULT_PARAMS, "params must be an object");
    request->method = json_string_value(method);
    request->params = is_none ? NULL : params;
    return true;
}

static bool parse_json(struct span line, struct request *request)
{
    json_error_t error;
    request->message = json_loadb(
        line.data, line.length, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
    if (request->message)
        return true;
    if (json_error_code(&error) == json_error_out_of_memory)
        return request_fail_memory(request);
    return request_fail(request, FAULT_PARSE, "the line is not JSON in UTF-8: %s, at byte %d%s",
                        error.text, error.position,
                        memchr(line.data, 0, line.length) ? "; it may be UTF-16" : "");
}

static void parse_line(struct span line, struct request *request)
{
    struct outline outline = outline_of(line);
    bool is_json = (outline.values <= READER_MOST_VALUES ||
                    request_fail(request, FAULT_LIMIT, "a request may hold at most %d values",
                                 READER_MOST_VALUES)) &&
                   parse_json(line, request);
    if (!is_json && outline.is_closed)
        request->id = salvage_id(outline.id);
    if (!(is_json && check_envelope(request)) && !request->id)
        request->id = json_null();
}

static void refuse_long_line(const struct request_reader *reader, struct request *request)
{
    struct span start = {buffer_span(&reader->bytes).data, reader->most_bytes};
    request->id = salvage_id(outline_of(start).id);
    request->fault = FAULT_LIMIT;
    error_set(&request->err, "a request may have at most %zu bytes (%zu MiB)", reader->most_bytes,
              reader->most_bytes >> 20);
}

static struct span without_padding(struct span line)
{
    return span_trim(span_starts_nocase(line, "\xef\xbb\xbf") ? span_from(line, 3) : line);
}

bool request_reader_next(struct request_reader *reader, struct request *request)
{
    bool is_found = false;
    while (!is_found && buffer_length(&reader->bytes)) {
        struct span all = buffer_span(&reader->bytes);
        const char *end = memchr(all.data + reader->searched, '\n', all.length - reader->searched);
        size_t length = end ? (size_t)(end - all.data) : all.length;
        bool is_too_long = length > reader->most_bytes;
        reader->searched = length;
        if (!end && !reader->has_ended && !reader->is_skipping && !is_too_long)
            return false;
        struct span line = without_padding((struct span){all.data, length});
        is_found = !reader->is_skipping && (is_too_long || line.length);
        if (is_found && is_too_long)
            refuse_long_line(reader, request);
        else if (is_found)
            parse_line(line, request);
        reader->is_skipping = !end;
        reader->searched = 0;
        buffer_consume(&reader->bytes, length + (end != NULL));
    }
    return is_found;
}

void request_reader_clear(struct request_reader *reader)
{
    buffer_clear(&reader->bytes);
}
