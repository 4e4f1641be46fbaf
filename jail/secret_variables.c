#include "jail/secret_variables.h"

#include "conf/secret_signs.h"
#include "conf/values.h"

#include <string.h>

/* direnv and mise keep the values that they have set there, compressed. */
static const char encoded_copies[] = "DIRENV_DIFF,__MISE_DIFF,__MISE_SESSION,__MISE_ORIG_ENV";

bool secret_variables_match(const struct stand_ins *stand_ins, const char *variable)
{
    struct span name = {variable, strcspn(variable, "=")};
    return !span_equals(name, "PATH") &&
           secret_signs_in_variable((struct secret_search){stand_ins, false}, name,
                                    span_from(span_of(variable), name.length + 1));
}

static bool has_option(const struct config *config, const char *name)
{
    return config_find_named(config, OPTION_ENV, name) ||
           config_find_named(config, OPTION_UNSET, name) ||
           config_find_named(config, OPTION_SECRET, name);
}

/* Git refuses to start if one of the settings that it is told to expect is missing. */
static void forget_git_settings(struct strings *environment)
{
    for (size_t i = environment->count; i-- > 0;)
        if (text_starts_with(environment->items[i], "GIT_CONFIG_COUNT="))
            strings_remove(environment, i);
}

static bool announce(struct file_plan *files, struct strings *names, struct error *err)
{
    if (!names->count || files->quiet)
        return true;
    AUTO_BUFFER struct buffer list = {0};
    strings_sort(names);
    for (size_t i = 0; i < names->count; i++) {
        char shown[256];
        buffer_format(&list, "%s%s", i ? ", " : "",
                      text_escape(shown, sizeof shown, names->items[i], strlen(names->items[i])));
    }
    return file_plan_add_notice(
        files,
        list.failed ? NULL
                    : text_new("the jail does not get these variables, which look like secrets: "
                               "%.*s\n  To give it a stand-in: --auto-secrets or --secret. To pass "
                               "one as it is: --env NAME",
                               (int)buffer_length(&list), buffer_span(&list).data),
        err);
}

bool secret_variables_remove(struct strings *environment, struct file_plan *files,
                             const struct file_inputs *inputs, struct error *err)
{
    if (!files->is_private && !inputs->stand_ins.count)
        return true;
    AUTO_STRINGS struct strings names = {0};
    bool breaks_git = false;
    for (size_t i = environment->count; i-- > 0;) {
        const char *variable = environment->items[i];
        char name[256];
        text_format(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
        if (!value_lists(encoded_copies, name)) {
            if (!files->is_private || has_option(inputs->config, name) ||
                !secret_variables_match(&inputs->stand_ins, variable))
                continue;
            if (!strings_add(&names, name))
                return fail_memory(err);
        }
        breaks_git |= text_starts_with(name, "GIT_CONFIG_KEY_") ||
                      text_starts_with(name, "GIT_CONFIG_VALUE_");
        strings_remove(environment, i);
    }
    if (breaks_git)
        forget_git_settings(environment);
    return announce(files, &names, err);
}
