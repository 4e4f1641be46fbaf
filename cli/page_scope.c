#include "cli/page_scope.h"

#include "cli/logs.h"

#include <string.h>

static const enum option_id filters[] = {
    OPTION_DENIED, OPTION_RUN,  OPTION_LOGGED_JAIL, OPTION_SINCE,
    OPTION_UNTIL,  OPTION_HOST, OPTION_KIND,
};

void page_scope_describe(const struct invocation *invocation, struct view_scope *scope)
{
    const struct config *config = &invocation->config;
    char words[2 * sizeof scope->filter] = "";
    for (const enum option_id *id = filters; id < filters + COUNT_OF(filters); id++) {
        const struct settings *given = &config->settings[*id];
        const char *name = option_table[*id].name;
        if (option_table[*id].shape == SHAPE_FLAG) {
            if (config_flag(config, *id))
                text_append(words, sizeof words, " --%s", name);
            continue;
        }
        for (size_t i = 0; i < given->count; i++) {
            char quoted[512];
            if (option_adds_up(*id) || i + 1 == given->count)
                text_append(words, sizeof words, " --%s %s", name,
                            text_shell_quote(quoted, sizeof quoted, given->items[i].value));
        }
    }
    struct span filter = span_trim(span_of(words));
    text_escape(scope->filter, sizeof scope->filter, filter.data, filter.length);
    scope->title = logs_title(invocation);
}
