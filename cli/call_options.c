#include "cli/call_options.h"

#include "conf/values.h"

#include <string.h>

static bool add_variables(struct call_order *order, const struct config *given)
{
    const struct settings *set = &given->settings[OPTION_ENV];
    const struct settings *unset = &given->settings[OPTION_UNSET];
    bool added = true;
    for (size_t i = 0; added && i < set->count; i++) {
        const char *word = set->items[i].value;
        const char *own = strchr(word, '=') ? NULL : getenv(word);
        if (strchr(word, '='))
            added = strings_add(&order->set, word);
        else if (own)
            added = strings_adopt(&order->set, text_new("%s=%s", word, own));
    }
    for (size_t i = 0; added && i < unset->count; i++)
        added = strings_add(&order->unset, unset->items[i].value);
    return added;
}

bool call_options_read(struct call_order *order, const struct invocation *invocation,
                       struct error *err)
{
    order->project = &invocation->project;
    order->timeout_ms = value_thousandths(config_value(&invocation->config, OPTION_TIMEOUT));
    return (invocation_command(invocation, &order->command) &&
            add_variables(order, &invocation->config)) ||
           fail_memory(err);
}

void call_options_clear(struct call_order *order)
{
    strings_clear(&order->command);
    strings_clear(&order->set);
    strings_clear(&order->unset);
    json_decref(order->narrowings);
    json_decref(order->extras);
}
