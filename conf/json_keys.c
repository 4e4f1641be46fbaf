#include "conf/json_keys.h"

#include "conf/srt.h"

#include <string.h>

static size_t key_count(void)
{
    return OPTION_COUNT + srt_key_count;
}

static const char *key_at(size_t index)
{
    const char *key =
        index < OPTION_COUNT ? option_table[index].key : srt_keys[index - OPTION_COUNT].key;
    return key ? key : "";
}

static bool is_section(const char *path)
{
    for (size_t i = 0; i < key_count(); i++)
        if (text_starts_with(key_at(i), path) && key_at(i)[strlen(path)] == '.')
            return true;
    return false;
}

bool json_keys_include(const char *key)
{
    for (size_t i = 0; key[0] && i < key_count(); i++)
        if (!strcmp(key_at(i), key))
            return true;
    return is_section(key);
}

static const char *last_name(const char *key)
{
    return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

/* The nearest is a key or section that is spelled alike, or the same name in another section. */
bool json_keys_reject_unknown(const struct json_place *place)
{
    char nearest[128] = "";
    size_t least = 5;
    for (size_t i = 0; i < key_count(); i++) {
        char candidate[sizeof nearest];
        text_format(candidate, sizeof candidate, "%s", key_at(i));
        bool is_misplaced = !text_distance(last_name(place->key), last_name(candidate));
        for (char *dot = candidate + strlen(candidate); dot && candidate[0];
             dot = strrchr(candidate, '.'), is_misplaced = false) {
            *dot = '\0';
            size_t distance =
                SMALLER(text_distance(place->key, candidate), is_misplaced ? 3 : SIZE_MAX);
            if (distance < least) {
                least = distance;
                memcpy(nearest, candidate, sizeof nearest);
            }
        }
    }
    char why[200];
    text_format(
        why, sizeof why,
        nearest[0]
            ? "unknown key; did you mean %s?"
            : "unknown key%s; remove it, or find the right one with `sandy-net check --schema`",
        nearest);
    return json_reject(place, why);
}

static bool load_member(const struct json_place *place, json_t *value)
{
    for (size_t i = 0; place->key[0] && i < key_count(); i++)
        if (!strcmp(key_at(i), place->key))
            return i < OPTION_COUNT ? json_add_option(place, (enum option_id)i, value)
                                    : srt_load(place, &srt_keys[i - OPTION_COUNT], value);
    return is_section(place->key) ? json_keys_load(place, value) : json_keys_reject_unknown(place);
}

bool json_keys_load(const struct json_place *place, json_t *root)
{
    if (!json_is_object(root))
        return json_reject(place, "expected an object");
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *name = json_object_iter_key(at);
        char key[256];
        text_format(key, sizeof key, "%s%s%s", place->key, place->key[0] ? "." : "", name);
        struct json_place inner = *place;
        inner.key = key;
        if (strchr(name, '.'))
            return json_reject(&inner, "write this as nested objects");
        if (strcmp(key, "$schema") != 0 && !load_member(&inner, json_object_iter_value(at)))
            return false;
    }
    return true;
}

static json_t *describe_option(enum option_id id)
{
    const struct option *option = &option_table[id];
    const char *other = option_takes_numbers(id)          ? "number"
                        : option_lists_paths(id)          ? "object"
                        : option->shape == SHAPE_OPTIONAL ? "boolean"
                                                          : NULL;
    json_t *type = other ? json_pack("[ss]", "string", other)
                         : json_string(option->shape == SHAPE_FLAG    ? "boolean"
                                       : option->shape == SHAPE_PAIRS ? "object"
                                                                      : "string");
    if (option_is_list(id))
        return json_pack("{s:s,s:o,s:{s:o}}", "description", option->help, "type",
                         option->may_stand_alone ? json_pack("[ss]", "string", "array")
                                                 : json_string("array"),
                         "items", "type", type);
    return json_pack("{s:s,s:o}", "description", option->help, "type", type);
}

static json_t *new_section(void)
{
    return json_pack("{s:s,s:b,s:{}}", "type", "object", "additionalProperties", 0, "properties");
}

static void add_to_schema(json_t *section, const char *key, json_t *description)
{
    json_t *properties = json_object_get(section, "properties");
    size_t length = strcspn(key, ".");
    if (!key[length]) {
        json_object_set_new(properties, key, description);
        return;
    }
    char name[64];
    text_format(name, sizeof name, "%.*s", (int)length, key);
    if (!json_object_get(properties, name))
        json_object_set_new(properties, name, new_section());
    add_to_schema(json_object_get(properties, name), key + length + 1, description);
}

json_t *json_keys_schema(void)
{
    json_t *schema =
        json_pack("{s:s,s:s}", "$schema", "https://json-schema.org/draft/2020-12/schema", "title",
                  "sandy-net configuration");
    json_object_update_new(schema, new_section());
    add_to_schema(schema, "$schema", json_pack("{s:s}", "type", "string"));
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].key)
            add_to_schema(schema, option_table[id].key, describe_option(id));
    for (size_t i = 0; i < srt_key_count; i++)
        add_to_schema(schema, srt_keys[i].key,
                      json_pack("{s:s,s:s}", "description",
                                strcmp(srt_keys[i].key, "ceiling")
                                    ? "from sandbox-runtime or Claude Code"
                                    : "in " ADMIN_POLICY_FILE ": what other sources may allow",
                                "type", srt_keys[i].type));
    return schema;
}
