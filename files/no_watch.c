#include "files/no_watch.h"

#include "conf/values.h"

#include <string.h>

static const char losses[] =
    "with --no-watch, existing files stay protected, but held files (.git/config too) are\n"
    "  locked, and changes and denied writes are not logged. A new protected name or git hook is\n"
    "  not refused but moved aside, also one that you make outside during the run.";

/* `none` cancels the values before it. */
static bool check_record(const struct config *config, struct error *err)
{
    const struct settings *given = &config->settings[OPTION_RECORD];
    for (size_t i = given->count; i-- > 0 && strcmp(given->items[i].value, "none") != 0;)
        if (value_lists("changes,reads", given->items[i].value))
            return fail(err, "%s: the record of %s is not available with --no-watch",
                        given->items[i].source, given->items[i].value);
    return true;
}

/* Or a job would pass that was meant to fail. */
static bool check_fail_on_deny(const struct config *config, struct error *err)
{
    const char *kinds = config_value(config, OPTION_FAIL_ON_DENY);
    if (!kinds || !value_lists(kinds, "file"))
        return true;
    error_set(err, "--fail-on-deny for files is not available with --no-watch, which hears of no "
                   "denied write");
    return fail_advising(err, "Give --fail-on-deny=net,exec.");
}

bool no_watch_apply(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    const struct config *config = inputs->config;
    if (!config_flag(config, OPTION_NO_WATCH) || !inputs->backend.can_stop_watching)
        return true;
    files->is_unwatched = true;
    files->can_hold = files->records.changes = false;
    return check_record(config, err) && check_fail_on_deny(config, err) &&
           file_plan_add_notice(files, text_new("%s", losses), err);
}
