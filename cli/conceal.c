#include "cli/conceal.h"

#include "base/system.h"
#include "conf/secret_signs.h"
#include "conf/values.h"
#include "jail/secret_variables.h"

#include <string.h>

static const struct stand_ins none;

/* Returns what follows. */
static char *replace(char *start, size_t length)
{
    size_t stars = SMALLER(length, 3);
    memset(start, '*', stars);
    memmove(start + stars, start + length, strlen(start + length) + 1);
    return start + stars;
}

static bool is_secret(const struct config *config, const char *variable)
{
    char name[256];
    text_format(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
    return strchr(variable, '=') && (config_find_named(config, OPTION_SECRET, name) ||
                                     secret_variables_match(&none, variable));
}

/* A rule may have brought it into lower case. A short value would match other words. */
static void conceal_variable(const struct config *config, const char *variable, char *text)
{
    const char *value = variable + strcspn(variable, "=") + 1;
    if (!value[-1] || strlen(value) < SECRET_LEAST_BYTES || !strcasestr(text, value) ||
        !is_secret(config, variable))
        return;
    for (char *at = text; (at = strcasestr(at, value));)
        at = replace(at, strlen(value));
}

void conceal_text(const struct config *config, char *text)
{
    const struct settings *given = &config->settings[OPTION_ENV];
    for (char **variable = environ; *variable; variable++)
        conceal_variable(config, *variable, text);
    for (size_t i = 0; i < given->count; i++)
        conceal_variable(config, given->items[i].value, text);
    struct secret_sign sign;
    while (secret_signs_find((struct secret_search){&none, true}, span_of(text), &sign))
        text = replace(text + (sign.place.data - text), sign.place.length - sign.is_login);
}

void conceal_setting(const struct config *config, enum option_id id, char *value)
{
    char *after_name = value + strcspn(value, "=");
    if (id == OPTION_ENV && is_secret(config, value))
        replace(after_name + 1, strlen(after_name + 1));
    if (id == OPTION_SECRET_COMMAND &&
        (text_starts_with(after_name, "=echo ") || text_starts_with(after_name, "=printf ")))
        replace(strchr(after_name, ' ') + 1, strlen(strchr(after_name, ' ') + 1));
    /* In these, NAME= is followed by hosts, a file or a command, however secret the name sounds. */
    if (id < OPTION_SECRET || id > OPTION_SECRET_COMMAND) {
        conceal_text(config, value);
        return;
    }
    conceal_text(config, after_name + 1);
    *after_name = '\0';
    conceal_text(config, value);
    size_t length = strlen(value);
    value[length] = '=';
    memmove(value + length + 1, after_name + 1, strlen(after_name + 1) + 1);
}
