#include "conf/record_scope.h"

#include "conf/values.h"

#include <string.h>

struct record_scope record_scope_of(const struct config *config)
{
    const struct settings *given = &config->settings[OPTION_RECORD];
    struct record_scope scope = {.programs = true, .changes = true};
    for (size_t i = 0; i < given->count; i++) {
        const char *word = given->items[i].value;
        scope.is_asked_for = true;
        scope.args |= !strcmp(word, "args");
        scope.programs |= scope.args || !strcmp(word, "programs");
        scope.changes |= !strcmp(word, "changes");
        scope.reads |= !strcmp(word, "reads");
        if (!strcmp(word, "none"))
            scope = (struct record_scope){0};
    }
    scope.log_bytes = value_bytes(config_value(config, OPTION_LOG_SIZE));
    return scope;
}
