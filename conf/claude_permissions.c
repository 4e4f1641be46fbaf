#include "conf/claude_permissions.h"

#include "base/path.h"
#include "conf/rule.h"

#include <string.h>

static const char use_allow_write[] = "list the paths in sandbox.filesystem.allowWrite";

/* Copies what stands between "TOOL(" and ")". False for another tool's rule, or an empty one. */
static bool read_argument(const char *rule, const char *start, char argument[PATH_MAX])
{
    struct span text = span_trim(span_of(rule));
    size_t skipped = strlen(start);
    if (!span_starts_nocase(text, start) || text.data[text.length - 1] != ')')
        return false;
    text = span_trim((struct span){text.data + skipped, text.length - skipped - 1});
    text_format(argument, PATH_MAX, "%.*s", (int)text.length, text.data);
    return text.length;
}

static bool remark(const struct json_place *place, const char *rule, const char *what,
                   const char *advice)
{
    return strings_adopt(place->remarks, text_new("%s: %s: %s %s; %s", place->file, place->key,
                                                  rule, what, advice)) ||
           fail_memory(place->err);
}

/* As in .gitignore, a pattern with no slash before its end matches at any depth. */
static bool deny_path(const struct json_place *place, enum option_id id, const char *pattern,
                      const char *base)
{
    char path[2 * PATH_MAX];
    const char *slash = strchr(pattern, '/');
    bool is_everywhere = text_starts_with(pattern, "//**/");
    if (is_everywhere)
        text_format(path, sizeof path, "%s", pattern + 2);
    else if (text_starts_with(pattern, "//"))
        text_format(path, sizeof path, "%s", pattern + 1);
    else if (slash == pattern)
        text_format(path, sizeof path, "%s%s", base[0] ? base : ".", pattern);
    else if (text_starts_with(pattern, "~/") || !strcmp(pattern, "~"))
        text_format(path, sizeof path, "%s", pattern);
    else
        text_format(path, sizeof path, "%s%s", slash && slash[1] ? "./" : "**/", pattern);
    return json_add_text_option(place, id, path) &&
           (!is_everywhere || remark(place, pattern, "holds only in the workspace",
                                     "name other folders, as in ~/notes/**/NAME"));
}

static bool load_denial(const struct json_place *place, const char *rule, const char *base)
{
    char argument[PATH_MAX];
    if (read_argument(rule, "WebFetch(domain:", argument))
        return json_add_text_option(place, OPTION_DENY, argument);
    if (read_argument(rule, "Read(", argument))
        return deny_path(place, OPTION_HIDE, argument, base);
    if (read_argument(rule, "Edit(", argument) || read_argument(rule, "Write(", argument))
        return deny_path(place, OPTION_PROTECT, argument, base);
    return true;
}

/* Leave to edit files one by one, with a prompt for the risky ones, is not taken for a grant. */
static bool load_grant(const struct json_place *place, const char *rule, const char *base)
{
    (void)base;
    char argument[PATH_MAX];
    struct error invalid;
    if (read_argument(rule, "WebFetch(domain:", argument))
        return rule_parse(span_of(argument), &(struct rule){0}, &invalid)
                   ? json_add_text_option(place, OPTION_ALLOW, argument)
                   : remark(place, rule, "is ignored", invalid.text);
    bool leaves_workspace = read_argument(rule, "Edit(", argument) &&
                            (text_starts_with(argument, "//") || argument[0] == '~' ||
                             text_starts_with(argument, "../"));
    return !leaves_workspace || remark(place, rule, "is ignored", use_allow_write);
}

static bool load_folder(const struct json_place *place, const char *folder, const char *base)
{
    (void)base;
    return remark(place, folder, "is ignored", use_allow_write);
}

bool claude_permissions_load(const struct json_place *place, json_t *permissions, const char *base)
{
    static const struct {
        const char *key;
        bool (*load)(const struct json_place *place, const char *entry, const char *base);
    } lists[] = {
        {"permissions.deny", load_denial},
        {"permissions.allow", load_grant},
        {"permissions.additionalDirectories", load_folder},
    };
    struct json_place inner = *place;
    inner.key = "permissions";
    if (!json_is_object(permissions))
        return json_reject(&inner, "expected an object");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        inner.key = lists[i].key;
        json_t *list = json_object_get(permissions, strchr(inner.key, '.') + 1);
        if (list && !json_is_array(list))
            return json_reject(&inner, "expected a list, in [brackets]");
        for (size_t e = 0; e < json_array_size(list); e++) {
            const char *entry = json_string_value(json_array_get(list, e));
            if (!entry || strlen(entry) >= PATH_MAX)
                return json_reject(&inner, "expected strings of less than 4 KiB");
            if (!lists[i].load(&inner, entry, base))
                return false;
        }
    }
    return true;
}
