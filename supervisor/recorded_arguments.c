#include "supervisor/recorded_arguments.h"

#include "base/system.h"
#include "conf/values.h"
#include "jail/secret_variables.h"

#include <string.h>

/* A short value would match other words. */
static bool add_variable(const char *variable, struct strings *values)
{
    static const struct stand_ins none;
    const char *sign = strchr(variable, '=');
    return !sign || strlen(sign + 1) < SECRET_LEAST_BYTES ||
           !secret_variables_match(&none, variable) || strings_add(values, sign + 1);
}

static int longer_first(const void *left, const void *right)
{
    size_t a = strlen(*(char *const *)left);
    size_t b = strlen(*(char *const *)right);
    return (a < b) - (a > b);
}

bool recorded_arguments_list_secrets(const struct config *config, const struct secrets *secrets,
                                     struct strings *values)
{
    const struct settings *given = &config->settings[OPTION_ENV];
    bool is_whole = true;
    for (size_t i = 0; i < secrets->replacements.count; i++) {
        const struct replacement *item = &secrets->replacements.items[i];
        is_whole &= strings_adopt(values, strndup(item->real, item->length)) &&
                    strings_adopt(values, strndup(item->stand_in, item->length));
    }
    for (char **variable = environ; *variable; variable++)
        is_whole &= add_variable(*variable, values);
    for (size_t i = 0; i < given->count; i++)
        is_whole &= add_variable(given->items[i].value, values);
    if (values->count)
        qsort(values->items, values->count, sizeof *values->items, longer_first);
    return is_whole;
}
