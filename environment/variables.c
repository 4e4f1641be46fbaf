#include "environment/variables.h"

#include "conf/values.h"

#include <string.h>

/* A change is one of these, and then NAME=TEXT. */
enum {
    CHANGE_SET = '=',
    CHANGE_UNSET = '-',
    CHANGE_PREFIX = '<',
    CHANGE_SUFFIX = '>',
};

struct span variable_name(const char *variable)
{
    return (struct span){variable, strcspn(variable, "=")};
}

static bool has_name(const char *variable, struct span name)
{
    return !strncmp(variable, name.data, name.length) && variable[name.length] == '=';
}

const char *variables_get(const struct strings *variables, struct span name)
{
    for (size_t i = 0; i < variables->count; i++)
        if (has_name(variables->items[i], name))
            return variables->items[i] + name.length + 1;
    return NULL;
}

void variables_unset(struct strings *variables, struct span name)
{
    for (size_t i = variables->count; i-- > 0;)
        if (has_name(variables->items[i], name))
            strings_remove(variables, i);
}

bool variables_set(struct strings *variables, struct span name, const char *value)
{
    char *variable = text_new("%.*s=%s", (int)name.length, name.data, value);
    if (variable)
        variables_unset(variables, variable_name(variable));
    return strings_adopt(variables, variable);
}

static bool join(struct strings *variables, struct span name, const char *first, const char *last)
{
    AUTO_FREE char *value = text_new("%s%s%s", first ? first : "",
                                     first && *first && last && *last ? ":" : "", last ? last : "");
    return value && variables_set(variables, name, value);
}

bool variables_prepend(struct strings *variables, const char *name, const char *folder)
{
    return join(variables, span_of(name), folder, variables_get(variables, span_of(name)));
}

bool variables_copy(struct strings *to, const struct strings *from)
{
    return !from->count || strings_add_all(to, (const char *const *)from->items);
}

/* Nix points TMPDIR and its kin at a folder that ends with the jail. */
static bool is_incidental(const char *variable)
{
    char name[32];
    text_format(name, sizeof name, "%.*s", (int)variable_name(variable).length, variable);
    return !strchr(variable, '=') || text_starts_with(name, "DIRENV_") ||
           value_lists("_,PWD,OLDPWD,SHLVL,PS1", name) ||
           (value_lists("NIX_BUILD_TOP,TMP,TMPDIR,TEMP,TEMPDIR", name) &&
            strstr(variable, "/nix-shell"));
}

static bool add_change(struct strings *changes, char kind, struct span name, struct span text)
{
    return strings_adopt(changes, text_new("%c%.*s=%.*s", kind, (int)name.length, name.data,
                                           (int)text.length, text.data));
}

/* Where `value` has all of `old` as whole entries, or NULL. */
static const char *find_entries(const char *value, const char *old)
{
    size_t length = strlen(old);
    for (const char *at = value; length && (at = strstr(at, old)); at++)
        if ((at == value || at[-1] == ':') && (!at[length] || at[length] == ':'))
            return at;
    return NULL;
}

static bool is_list_of_folders(struct span name)
{
    struct span ending = span_from(name, name.length < 4 ? 0 : name.length - 4);
    return span_equals(ending, "PATH") || span_equals(ending, "DIRS");
}

static bool compare_one(const struct strings *before, const char *variable, struct strings *changes)
{
    struct span name = variable_name(variable);
    const char *value = variable + name.length + 1;
    const char *old = variables_get(before, name);
    if (old && !strcmp(old, value))
        return true;
    const char *kept = old && is_list_of_folders(name) ? find_entries(value, old) : NULL;
    if (!kept)
        return add_change(changes, CHANGE_SET, name, span_of(value));
    return (kept == value || add_change(changes, CHANGE_PREFIX, name,
                                        (struct span){value, (size_t)(kept - value) - 1})) &&
           (!kept[strlen(old)] ||
            add_change(changes, CHANGE_SUFFIX, name, span_of(kept + strlen(old) + 1)));
}

bool variables_compare(const struct strings *before, const struct strings *after,
                       struct strings *changes)
{
    for (size_t i = 0; i < after->count; i++)
        if (!is_incidental(after->items[i]) && !compare_one(before, after->items[i], changes))
            return false;
    for (size_t i = 0; i < before->count; i++) {
        struct span name = variable_name(before->items[i]);
        if (!is_incidental(before->items[i]) && !variables_get(after, name) &&
            !add_change(changes, CHANGE_UNSET, name, span_of("")))
            return false;
    }
    return true;
}

static bool change_one(struct strings *variables, const char *change)
{
    if (!change[0] || !strchr(change + 1, '='))
        return true;
    struct span name = variable_name(change + 1);
    const char *text = name.data + name.length + 1;
    switch (change[0]) {
    case CHANGE_UNSET:
        variables_unset(variables, name);
        return true;
    case CHANGE_PREFIX:
        return join(variables, name, text, variables_get(variables, name));
    case CHANGE_SUFFIX:
        return join(variables, name, variables_get(variables, name), text);
    case CHANGE_SET:
        return variables_set(variables, name, text);
    default:
        return true;
    }
}

bool variables_change(struct strings *variables, const struct strings *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (!change_one(variables, changes->items[i]))
            return false;
    return true;
}
