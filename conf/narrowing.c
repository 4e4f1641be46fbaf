#include "conf/narrowing.h"

#include <limits.h>
#include <string.h>

static const struct key {
    const char *name;
    enum option_id id;
    bool allows;
} keys[] = {
    {"allow", OPTION_ALLOW, true},
    {"deny", OPTION_DENY, false},
    {"host_port", OPTION_HOST_PORT, true},
    {"unix_socket", OPTION_UNIX_SOCKET, true},
    {"write", OPTION_WRITE, true},
    {"hide", OPTION_HIDE, false},
    {"protect", OPTION_PROTECT, false},
    {"allow_command", OPTION_ALLOW_COMMAND, true},
    {"deny_command", OPTION_DENY_COMMAND, false},
};

static const struct key *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!strcmp(keys[i].name, name))
            return &keys[i];
    return NULL;
}

static bool add_value(struct narrowing *narrowing, enum option_id id, struct span value,
                      struct error *err)
{
    char source[64];
    text_format(source, sizeof source, "%s--%s",
                id == OPTION_ALLOW || id == OPTION_DENY ? "this command's " : "",
                option_table[id].name);
    if (option_lists_paths(id) && narrowing->config.settings[id].count == NARROWING_MOST_PATHS)
        return fail(err, "%s names more than %d paths", source, NARROWING_MOST_PATHS);
    return config_add(&narrowing->config, id, value, source, err);
}

static bool read_list(struct narrowing *narrowing, const struct key *key, json_t *list,
                      struct error *err)
{
    bool is_list = json_is_array(list);
    for (size_t i = 0; is_list && i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        is_list =
            json_is_string(item) && strlen(json_string_value(item)) == json_string_length(item);
        if (is_list && !add_value(narrowing, key->id, span_of(json_string_value(item)), err))
            return false;
    }
    narrowing->lists[key->id] = key->allows;
    return is_list || fail(err, "%s must be an array of strings", key->name);
}

static bool read_globs(struct strings *globs, json_t *list, struct error *err)
{
    size_t count = json_array_size(list);
    bool is_valid = json_is_array(list) && count % 2 == 0 && count / 2 <= NARROWING_MOST_PATHS;
    for (size_t i = 0; is_valid && i < count; i++) {
        const char *text = json_string_value(json_array_get(list, i));
        is_valid = text && strlen(text) < PATH_MAX && (i % 2 || text[0] == '/');
        if (is_valid && !strings_add(globs, text))
            return fail_memory(err);
    }
    return is_valid || fail(err, "globs must be at most %d pairs of a folder and a pattern",
                            NARROWING_MOST_PATHS);
}

static bool write_globs(json_t *object, const char *name, const struct strings *globs)
{
    json_t *list = globs->count ? json_array() : NULL;
    bool is_written = !globs->count || json_object_set_new(object, name, list) == 0;
    for (size_t i = 0; is_written && i < globs->count; i++)
        is_written = json_array_append_new(list, json_string(globs->items[i])) == 0;
    return is_written;
}

static void forbid_network(struct narrowing *narrowing)
{
    static const enum option_id ways[] = {OPTION_ALLOW, OPTION_HOST_PORT, OPTION_UNIX_SOCKET};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        config_forget(&narrowing->config, ways[i]);
        narrowing->lists[ways[i]] = true;
    }
}

static bool apply_flags(struct narrowing *narrowing, bool has_no_network, bool is_read_only,
                        struct error *err)
{
    if (has_no_network && narrowing->config.settings[OPTION_ALLOW].count)
        return fail(err, "--no-network and --allow contradict each other");
    if (has_no_network)
        forbid_network(narrowing);
    narrowing->lists[OPTION_HOST_PORT] |= narrowing->lists[OPTION_ALLOW];
    narrowing->lists[OPTION_WRITE] |= is_read_only;
    return true;
}

static bool read_member(struct narrowing *narrowing, const char *name, json_t *value,
                        struct error *err)
{
    char shown[64];
    if (!strcmp(name, "no_network") || !strcmp(name, "read_only") || !strcmp(name, "keeps_home"))
        return json_is_boolean(value) || fail(err, "%s must be true or false", name);
    if (!strcmp(name, "hide_globs"))
        return read_globs(&narrowing->hide_globs, value, err);
    if (!strcmp(name, "protect_globs"))
        return read_globs(&narrowing->protect_globs, value, err);
    const struct key *key = find_key(name);
    return key ? read_list(narrowing, key, value, err)
               : fail(err, "this jail cannot narrow a command by '%s'",
                      text_escape(shown, sizeof shown, name, strlen(name)));
}

bool narrowing_read(struct narrowing *narrowing, json_t *object, struct error *err)
{
    const char *name;
    json_t *value;
    if (!json_is_object(object))
        return fail(err, "a narrowing must be an object");
    json_object_foreach(object, name, value)
    {
        if (!read_member(narrowing, name, value, err))
            return false;
    }
    narrowing->keeps_home = json_is_true(json_object_get(object, "keeps_home"));
    return apply_flags(narrowing, json_is_true(json_object_get(object, "no_network")),
                       json_is_true(json_object_get(object, "read_only")), err);
}

json_t *narrowing_write(const struct narrowing *narrowing, struct error *err)
{
    json_auto_t *object = json_pack("{s:b}", "keeps_home", narrowing->keeps_home);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const struct settings *values = &narrowing->config.settings[key->id];
        if (!values->count && !narrowing->lists[key->id])
            continue;
        json_t *list = json_array();
        bool is_written = json_object_set_new(object, key->name, list) == 0;
        for (size_t i = 0; is_written && i < values->count; i++)
            is_written = json_array_append_new(list, json_string(values->items[i].value)) == 0;
        if (!is_written) {
            error_set(err, "a value of --%s is not UTF-8, or memory ran out",
                      option_table[key->id].name);
            return NULL;
        }
    }
    if (write_globs(object, "hide_globs", &narrowing->hide_globs) &&
        write_globs(object, "protect_globs", &narrowing->protect_globs))
        return json_incref(object);
    error_set(err, "the folder of a glob is not UTF-8, or memory ran out");
    return NULL;
}

bool narrowing_take_options(struct narrowing *narrowing, const struct config *given,
                            struct error *err)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const struct settings *values = &given->settings[key->id];
        narrowing->lists[key->id] |= key->allows && values->count;
        for (size_t i = 0; i < values->count; i++)
            if (!add_value(narrowing, key->id, span_of(values->items[i].value), err))
                return false;
    }
    return apply_flags(narrowing, config_flag(given, OPTION_NO_NETWORK),
                       config_flag(given, OPTION_READ_ONLY), err);
}

bool narrowing_has_option(enum option_id id)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].id == id)
            return true;
    return id == OPTION_READ_ONLY;
}

bool narrowing_is_empty(const struct narrowing *narrowing)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (narrowing->lists[keys[i].id] || narrowing->config.settings[keys[i].id].count)
            return false;
    return !narrowing->hide_globs.count && !narrowing->protect_globs.count;
}

void narrowing_clear(struct narrowing *narrowing)
{
    strings_clear(&narrowing->hide_globs);
    strings_clear(&narrowing->protect_globs);
    config_clear(&narrowing->config);
}
