/*
 * The reader of `serve`: each line that is not blank gives one request or one error, however the
 * input is split; what passes the check can be read; and any bytes can be sent back.
 */
#include "fuzz.h"

#include "cli/serve/encoding.h"
#include "cli/serve/params.h"
#include "cli/serve/request_reader.h"

#include <string.h>

enum {
    MOST_LINE_BYTES = 600 /* so that the fuzzer passes it */
};

static void use_params(struct request *request)
{
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_STRINGS struct strings words = {0};
    json_t *command = params_get(request, "command");
    REQUIRE(params_add_texts(request, "command", &words));
    REQUIRE(!command || words.count || params_text(request, "command"));
    for (size_t i = 0; i < words.count; i++)
        REQUIRE(strlen(words.items[i]) == json_string_length(json_array_get(command, i)));
    REQUIRE(params_timeout_ms(request, 1) > 0 && params_count(request, "rows", 1) <= UINT16_MAX);
    REQUIRE(!params_get(request, "signal") || params_signal(request) > 0);
    if (encoding_read_param(request, "data", params_use_base64(request), &bytes))
        REQUIRE(buffer_length(&bytes) <= json_string_length(params_get(request, "data")));
    else
        REQUIRE(params_use_base64(request) && request->fault == FAULT_PARAMS);
}

static json_t *describe(struct request *request)
{
    bool is_valid = request->method && params_check(request);
    if (is_valid)
        use_params(request);
    REQUIRE(request->method || request->id);
    REQUIRE(is_valid || (request->fault != FAULT_REFUSED && request->fault != FAULT_INTERNAL &&
                         *request->err.text));
    REQUIRE(json_string_length(request->id) <= READER_MOST_ID_BYTES);
    json_t *outcome =
        json_pack("{s:O*,s:O*,s:i,s:o}", "id", request->id, "message", request->message, "fault",
                  request->fault, "error", encoding_to_text(span_of(request->err.text)));
    REQUIRE(outcome);
    return outcome;
}

static json_t *read_in_pieces(struct span input, size_t piece)
{
    struct request_reader reader = READER_WITH_LIMIT(MOST_LINE_BYTES);
    json_t *outcomes = json_array();
    while (!reader.has_ended) {
        reader.has_ended = !input.length;
        REQUIRE(request_reader_add(&reader, take_piece(&input, SMALLER(piece, input.length))));
        for (struct request request = {0}; request_reader_next(&reader, &request);
             request_clear(&request))
            json_array_append_new(outcomes, describe(&request));
        REQUIRE(buffer_length(&reader.bytes) <= (reader.has_ended ? 0 : MOST_LINE_BYTES));
    }
    request_reader_clear(&reader);
    return outcomes;
}

static void compare_with_lines(struct span input, json_t *outcomes)
{
    size_t count = 0;
    for (struct span line; span_next_word(&input, "\n", &line);) {
        bool is_too_long = line.length > MOST_LINE_BYTES;
        line = span_trim(span_starts_nocase(line, "\xef\xbb\xbf") ? span_from(line, 3) : line);
        if (!line.length && !is_too_long)
            continue;
        json_t *outcome = json_array_get(outcomes, count++);
        json_int_t fault = json_integer_value(json_object_get(outcome, "fault"));
        json_auto_t *parsed =
            json_loadb(line.data, line.length,
                       JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
        REQUIRE((fault == FAULT_LIMIT) == is_too_long);
        REQUIRE(is_too_long || (fault == FAULT_PARSE) == !parsed);
        json_t *id = json_object_get(parsed, "id");
        REQUIRE(is_too_long || !json_is_number(id) ||
                json_equal(id, json_object_get(outcome, "id")));
    }
    REQUIRE(count == json_array_size(outcomes));
}

static void add_text(struct span bytes, struct buffer *all)
{
    json_auto_t *text = encoding_to_text(bytes);
    json_auto_t *checked = json_stringn(json_string_value(text), json_string_length(text));
    REQUIRE(checked);
    buffer_add(all, json_string_value(text), json_string_length(text));
}

static void check_encodings(struct span input)
{
    AUTO_BUFFER struct buffer at_once = {.limit = 8 << 20};
    AUTO_BUFFER struct buffer in_two = {.limit = 8 << 20};
    AUTO_BUFFER struct buffer decoded = {0};
    size_t cut =
        encoding_whole_length((struct span){input.data, choice_from(input, input.length + 1)});
    add_text(input, &at_once);
    add_text((struct span){input.data, cut}, &in_two);
    add_text(span_from(input, cut), &in_two);
    REQUIRE(same_content(&at_once, &in_two));
    json_auto_t *params = json_pack("{s:o}", "data", encoding_to_json(input, true));
    REQUIRE(encoding_read_param(&(struct request){.params = params}, "data", true, &decoded));
    REQUIRE(same_bytes(buffer_span(&decoded), input));
}

void fuzz_serve(struct span input)
{
    json_auto_t *whole = read_in_pieces(input, READER_PIECE_BYTES);
    json_auto_t *split = read_in_pieces(input, 1 + choice_from(input, 40));
    REQUIRE(json_equal(whole, split));
    compare_with_lines(input, whole);
    check_encodings(input);
}
