#include "conf/json_option.h"

#include <string.h>

const char *json_place_name(const struct json_place *place, char *out, size_t size)
{
    const char *outer = place->outer ? place->outer : "";
    text_format(out, size, "%s: %s%s%s", place->file, outer, outer[0] && place->key[0] ? "." : "",
                outer[0] || place->key[0] ? place->key : "the top");
    return out;
}

bool json_reject(const struct json_place *place, const char *why)
{
    char name[1024];
    return fail(place->err, "%s: %s", json_place_name(place, name, sizeof name), why);
}

bool json_add_text_option(const struct json_place *place, enum option_id id, const char *text)
{
    char source[1024];
    return config_add(place->config, id, span_of(text),
                      json_place_name(place, source, sizeof source), place->err);
}

/* {"path": P, "literal": true} is a path whose wildcards mean themselves. */
static bool add_path_object(const struct json_place *place, enum option_id id, json_t *value)
{
    const char *path;
    int is_literal = 0;
    if (json_unpack(value, "{s:s,s?b!}", "path", &path, "literal", &is_literal) < 0)
        return json_reject(place, "expected a path, or {\"path\": ..., \"literal\": true}");
    AUTO_BUFFER struct buffer text = {0};
    for (; *path; path++)
        buffer_format(&text, is_literal && strchr("*?[", *path) ? "[%c]" : "%c", *path);
    buffer_add_u8(&text, '\0');
    return text.failed ? fail_memory(place->err)
                       : json_add_text_option(place, id, buffer_span(&text).data);
}

/* A name may end in a space. More often that is a slip, which must not leave a secret in view. */
static bool add_string(const struct json_place *place, enum option_id id, const char *text)
{
    char source[1024];
    struct span trimmed = span_trim(span_of(text));
    bool is_doubtful =
        option_only_restricts(id) && option_lists_paths(id) && trimmed.length < strlen(text);
    return json_add_text_option(place, id, text) &&
           (!is_doubtful || config_add(place->config, id, trimmed,
                                       json_place_name(place, source, sizeof source), place->err));
}

bool json_add_one(const struct json_place *place, enum option_id id, json_t *value)
{
    if (json_is_string(value) && !span_trim(span_of(json_string_value(value))).length)
        return json_reject(place, "expected a string that is not empty");
    if (json_is_string(value))
        return add_string(place, id, json_string_value(value));
    if (json_is_object(value) && option_lists_paths(id))
        return add_path_object(place, id, value);
    if (!json_is_number(value) || !option_takes_numbers(id))
        return json_reject(place, option_takes_numbers(id) ? "expected a number or a string"
                                                           : "expected a string");
    char text[40];
    text_format(text, sizeof text, "%.15g", json_number_value(value));
    return json_add_text_option(place, id, text);
}

static bool add_pair(const struct json_place *place, enum option_id id, const char *key,
                     json_t *value)
{
    if (!json_is_string(value) || !*key || strchr(key, ' '))
        return json_reject(place, "expected names without spaces, and strings as their values");
    AUTO_FREE char *pair = text_new("%s %s", key, json_string_value(value));
    return pair ? json_add_text_option(place, id, pair) : fail_memory(place->err);
}

bool json_add_pairs(const struct json_place *place, enum option_id id, json_t *object)
{
    if (!json_is_object(object))
        return json_reject(place, "expected an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        bool is_list = json_is_array(value);
        for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++)
            if (!add_pair(place, id, json_object_iter_key(at),
                          is_list ? json_array_get(value, i) : value))
                return false;
    }
    return true;
}

bool json_add_option(const struct json_place *place, enum option_id id, json_t *value)
{
    const struct option *option = &option_table[id];
    if (option->shape == SHAPE_PAIRS)
        return json_add_pairs(place, id, value);
    if (option->shape == SHAPE_FLAG && !json_is_boolean(value))
        return json_reject(place, "expected true or false");
    if (json_is_boolean(value) &&
        (option->shape == SHAPE_FLAG || option->shape == SHAPE_OPTIONAL)) {
        const char *yes = option->shape == SHAPE_FLAG ? "true" : option->fallback;
        return json_add_text_option(place, id, json_is_true(value) ? yes : "false");
    }
    if (!option_is_list(id) || (option->may_stand_alone && json_is_string(value)))
        return json_add_one(place, id, value);
    if (!json_is_array(value))
        return json_reject(place, "expected a list, in [brackets]");
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_add_one(place, id, json_array_get(value, i)))
            return false;
    return true;
}
