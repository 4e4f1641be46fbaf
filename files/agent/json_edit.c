#include "files/agent/json_edit.h"

#include "base/path.h"
#include "conf/agents.h"

#include <ctype.h>
#include <string.h>

enum {
    ESCAPE_LENGTH = sizeof "\\ud800" - 1
};

/* `thirds` are the digits that may follow the "d". */
static bool is_surrogate(struct span text, const char *thirds)
{
    return text.length >= ESCAPE_LENGTH && span_starts_nocase(text, "\\ud") && text.data[3] &&
           strchr(thirds, tolower((unsigned char)text.data[3]));
}

/* JavaScript writes half a character when it has cut a text short, and jansson refuses that. */
static void replace_lone_surrogates(char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        struct span rest = {text + at, length - at};
        if (is_surrogate(rest, "89ab") && is_surrogate(span_from(rest, ESCAPE_LENGTH), "cdef"))
            at += 2 * (size_t)ESCAPE_LENGTH;
        else if (is_surrogate(rest, "89abcdef"))
            memcpy(text + at, "\\ufffd", ESCAPE_LENGTH); /* NOLINT: in the middle of a text */
        else
            at += text[at] == '\\' ? 2 : 1;
    }
}

json_t *json_edit_parse(struct span text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (span_starts_nocase(text, byte_order_mark))
        text = span_from(text, strlen(byte_order_mark));
    if (!text.length)
        return json_object();
    char *copy = malloc(text.length);
    if (!copy)
        return NULL;
    replace_lone_surrogates(memcpy(copy, text.data, text.length), text.length);
    json_auto_t *document = json_loadb(copy, text.length, JSON_ALLOW_NUL, NULL);
    free(copy);
    return json_is_object(document) ? json_incref(document) : NULL;
}

char *json_edit_print(const json_t *document)
{
    char *bare = json_dumps(document, JSON_INDENT(2));
    char *text = bare ? text_new("%s\n", bare) : NULL;
    free(bare);
    return text;
}

static bool is_empty(const json_t *value)
{
    return json_is_object(value) ? !json_object_size(value)
                                 : json_is_array(value) && !json_array_size(value);
}

static bool pick(json_t *into, json_t *from, struct span key, const char *workspace)
{
    struct span part = {key.data, span_find(key, "/")};
    const char *name;
    json_t *value;
    json_object_foreach(from, name, value)
    {
        if (span_equals(part, "*") ? name[0] != '/' || !path_is_within(name, workspace)
                                   : !span_equals(part, name))
            continue;
        json_t *known = json_object_get(into, name);
        json_auto_t *picked = part.length == key.length ? json_deep_copy(value)
                              : known                   ? json_incref(known)
                                                        : json_object();
        if (!picked ||
            (part.length < key.length &&
             !pick(picked, value, span_from(key, part.length + 1), workspace)) ||
            (!is_empty(picked) && json_object_set(into, name, picked) < 0))
            return false;
    }
    return true;
}

json_t *json_edit_pick(json_t *document, const char *keys, const char *workspace)
{
    json_auto_t *picked = json_object();
    for (char key[PATH_MAX]; picked && agent_list_next(&keys, key);)
        if (!pick(picked, document, span_of(key), workspace))
            return NULL;
    return json_incref(picked);
}

static bool apply_to_key(json_t *target, const char *name, struct json_change *change)
{
    json_t *from = json_object_get(change->from, name);
    json_t *to = json_object_get(change->to, name);
    json_t *present = json_object_get(target, name);
    if (json_equal(from, to) || json_equal(present, to))
        return true;
    if (json_is_object(present) && (!from || json_is_object(from)) && (!to || json_is_object(to))) {
        struct json_change inner = {from, to, false};
        if (!json_edit_apply(present, &inner))
            return false;
        change->has_conflict |= inner.has_conflict;
        if (!to && is_empty(present))
            json_object_del(target, name);
        return true;
    }
    change->has_conflict |= present && !is_empty(present) && !json_equal(present, from);
    if (!to)
        json_object_del(target, name);
    return !to || json_object_set_new(target, name, json_deep_copy(to)) == 0;
}

bool json_edit_apply(json_t *target, struct json_change *change)
{
    const char *name;
    json_t *value;
    json_object_foreach(change->from, name,
                        value) if (!json_object_get(change->to, name) &&
                                   !apply_to_key(target, name, change)) return false;
    json_object_foreach(change->to, name,
                        value) if (!apply_to_key(target, name, change)) return false;
    return true;
}
