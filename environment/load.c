#include "environment/load.h"

#include "environment/cache.h"
#include "environment/detect.h"
#include "environment/inputs.h"
#include "environment/nix_store.h"
#include "environment/providers/tools.h"
#include "environment/variables.h"

#include <string.h>

static void clear_evaluation(struct evaluation *evaluation)
{
    strings_clear(&evaluation->inputs);
    strings_clear(&evaluation->result);
}

#define AUTO_EVALUATION __attribute__((cleanup(clear_evaluation)))

static bool obtain(const struct load_order *order, struct evaluation *evaluation, const char *shown,
                   struct error *err)
{
    int64_t began = time_monotonic_ms();
    enum cache_outcome outcome = cache_obtain(evaluation, order->renews, err);
    if (outcome == CACHE_OUTDATED) {
        notice("%s: %s", shown, err->text);
        notice("using the last good environment of %s instead", shown);
    } else if (outcome == CACHE_RENEWED && !order->is_quiet) {
        notice("using %s (evaluated in %.1f s)", shown,
               (double)(time_monotonic_ms() - began) / 1000);
    } else if (outcome == CACHE_HIT && !order->is_quiet) {
        notice("using %s (cached)", shown);
    }
    return outcome != CACHE_FAILED;
}

static bool apply(const struct load_order *order, struct evaluation *evaluation, const char *shown,
                  struct loaded *loaded, struct error *err)
{
    bool is_applied = obtain(order, evaluation, shown, err) &&
                      evaluation->provider->activate(evaluation, &loaded->variables, err);
    if (!variables_copy(&loaded->inputs, &evaluation->inputs))
        return fail_memory(err);
    if (!is_applied && !text_starts_with(err->text, shown))
        error_prefix(err, "%s", shown);
    return is_applied;
}

static bool load_project(const struct load_order *order, struct loaded *loaded, struct error *err)
{
    const struct jail_settings *settings = order->settings;
    struct detected detected;
    char shown[PATH_MAX];
    if (!detect_environment(settings->choice, order->directory, settings->workspace, &detected,
                            err))
        return false;
    if (!detected.provider)
        return !strcmp(settings->choice, "none") ||
               inputs_add_each(&loaded->inputs, detected.folder, DETECT_FILES, err);
    if (detected.others[0] && !order->is_quiet)
        notice("taking %s, and not %s; --environment chooses", detected.file, detected.others);
    AUTO_STRINGS struct strings before = {0};
    AUTO_EVALUATION struct evaluation evaluation = {detected.provider, detected.folder,
                                                    detected.file, .variables = &before};
    if (!path_join(shown, detected.folder, detected.file) ||
        !variables_copy(&before, &loaded->variables))
        return fail_memory(err);
    return apply(order, &evaluation, path_relative_to(shown, settings->workspace), loaded, err) &&
           (variables_set(&loaded->variables, span_of("SANDY_ENVIRONMENT"),
                          detected.provider->name) ||
            fail_memory(err)) &&
           (detected.provider != &provider_devcontainer ||
            lifecycle_run(&evaluation, &loaded->variables, order->lifecycle, err));
}

/* A flake is built without the project's variables, which could choose another nix. */
static bool load_tools(const struct load_order *order, const struct strings *plain,
                       const char *tools, struct loaded *loaded, struct error *err)
{
    AUTO_EVALUATION struct evaluation evaluation = {&provider_tools, "/", tools,
                                                    .variables = plain};
    return (tools_is_flake(tools) ? apply(order, &evaluation, tools, loaded, err)
                                  : tools_add_folder(&loaded->variables, tools, err)) ||
           fail_within(err, "--tools");
}

static bool make_plain(const struct load_order *order, struct strings *plain)
{
    const struct jail_settings *settings = order->settings;
    return variables_copy(plain, order->base) &&
           variables_set(plain, span_of("SANDY_JAIL"), settings->name) &&
           variables_set(plain, span_of("SANDY_ENVIRONMENT"), "none") &&
           (!settings->uses_nix ||
            nix_store_add_variables(plain,
                                    settings->nix_channels[0] ? settings->nix_channels : NULL));
}

static bool report(bool fine, const struct error *err)
{
    if (!fine)
        notice("%s", err->text);
    return fine;
}

bool load_environment(const struct load_order *order, struct loaded *loaded)
{
    const struct strings *tools = &order->settings->tools;
    AUTO_STRINGS struct strings plain = {0};
    struct error err;
    bool fine = report((make_plain(order, &plain) && variables_copy(&loaded->variables, &plain)) ||
                           fail_memory(&err),
                       &err) &&
                report(load_project(order, loaded, &err), &err);
    for (size_t i = 0; i < tools->count; i++)
        fine &= report(load_tools(order, &plain, tools->items[i], loaded, &err), &err);
    return fine;
}

void loaded_clear(struct loaded *loaded)
{
    strings_clear(&loaded->variables);
    strings_clear(&loaded->inputs);
}
