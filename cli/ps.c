#include "cli/client.h"
#include "cli/jail_list.h"

#include <stdio.h>
#include <string.h>

static long long number(json_t *jail, const char *key)
{
    return json_integer_value(json_object_get(jail, key));
}

static int ps(const struct invocation *invocation)
{
    json_auto_t *jails = jail_list(&invocation->project, false);
    bool as_json = config_flag(&invocation->config, OPTION_JSON);
    if (!as_json)
        printf("%-16s %9s %8s %7s  %-16s %s\n", "NAME", "UPTIME", "ALLOWED", "DENIED", "COMMAND",
               "WORKSPACE");
    for (size_t i = 0; i < json_array_size(jails); i++) {
        json_t *jail = json_array_get(jails, i);
        long long up = number(jail, "uptime");
        char state[32] = "";
        if (strcmp(client_text(jail, "state"), "running") != 0)
            text_format(state, sizeof state, " (%s)", client_text(jail, "state"));
        if (as_json)
            command_print_json(json_incref(jail));
        else
            printf("%-16s %3lld:%02lld:%02lld %8lld %7lld  %-16s %s%s\n", client_text(jail, "name"),
                   up / 3600, up / 60 % 60, up % 60, number(jail, "allowed"),
                   number(jail, "denied"), client_text(jail, "command"),
                   client_text(jail, "workspace"), state);
    }
    return EXIT_SUCCESS;
}

const struct command command_ps = {"ps", "list running jails", "Usage: sandy-net ps [OPTIONS]\n",
                                   .run = ps};
