#include "conf/ceiling_keys.h"

#include "conf/ceiling.h"
#include "conf/json_keys.h"

#include <string.h>

/* No two keys end in the same name, so the section may be left out. */
static bool find_option(const char *key, enum option_id *id)
{
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        const char *own =
            *id == OPTION_WRITE_IF_PRESENT ? "filesystem.allowWrite" : option_table[*id].key;
        if (own && (!strcmp(own, key) || (strchr(own, '.') && !strcmp(strchr(own, '.') + 1, key))))
            return true;
    }
    return false;
}

/* An option with one value takes a list of those that are permitted. */
static bool load_bound(struct admin_policy *admin, const struct json_place *place,
                       enum option_id id, json_t *value)
{
    if (ceiling_never_bounds(id))
        return json_reject(place, "this allows nothing, so it belongs outside \"ceiling\"");
    id = ceiling_option_for(id);
    admin->bounds[id] = true;
    if (option_is_list(id) || !json_is_array(value))
        return json_add_option(place, id, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_add_option(place, id, json_array_get(value, i)))
            return false;
    return true;
}

static bool load_section(struct admin_policy *admin, const struct json_place *place,
                         json_t *section)
{
    if (!json_is_object(section))
        return json_reject(place, place->key[0] ? "expected one of sandy-net's own keys, or a "
                                                  "section of them"
                                                : "expected an object");
    for (void *at = json_object_iter(section); at; at = json_object_iter_next(section, at)) {
        char key[256];
        text_format(key, sizeof key, "%s%s%s", place->key, place->key[0] ? "." : "",
                    json_object_iter_key(at));
        struct json_place inner = *place;
        inner.key = key;
        enum option_id id;
        json_t *value = json_object_iter_value(at);
        if (!(find_option(key, &id)    ? load_bound(admin, &inner, id, value)
              : json_keys_include(key) ? load_section(admin, &inner, value)
                                       : json_keys_reject_unknown(&inner)))
            return false;
    }
    return true;
}

bool ceiling_keys_load(struct admin_policy *admin, struct json_place place, json_t *ceiling)
{
    place.config = &admin->ceiling;
    place.outer = "ceiling";
    return load_section(admin, &place, ceiling);
}
