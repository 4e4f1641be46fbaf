#include "cli/client.h"
#include "cli/jail_list.h"
#include "cli/logs.h"
#include "conf/values.h"
#include "review/page/live_page.h"

#include <string.h>

static json_t *list_jails(const void *project)
{
    return jail_list(project, false);
}

static json_t *call_jail(const void *project, json_t *request, struct error *err)
{
    const char *name = client_text(request, "jail");
    if (!value_lists("allow,deny,stop,answer", client_text(request, "op"))) {
        error_set(err, "unknown request");
        return NULL;
    }
    if (!value_check_name(span_of(name), err))
        return NULL;
    json_auto_t *status = jail_list_find(project, name);
    if (status && !strcmp(client_text(status, "run"), client_text(request, "run")))
        return client_order(project, name, request, err);
    error_set(err,
              status ? "that jail has ended, and another has its name" : "that jail has ended");
    return NULL;
}

static int show_ui(const struct invocation *invocation)
{
    struct reader reader = {.follows = true};
    struct live_page page = {
        .reader = &reader,
        .title = logs_title(invocation),
        .port = (uint16_t)value_number(config_value(&invocation->config, OPTION_PORT)),
        .owner = &invocation->project,
        .list_jails = list_jails,
        .call_jail = call_jail,
    };
    struct error err;
    bool is_fine = logs_open(&reader, invocation, NULL, &err) && live_page_serve(&page, &err);
    reader_clear(&reader);
    return command_status(is_fine, &err);
}

const struct command command_ui = {
    .name = "ui",
    .summary = "watch and steer all your jails in a browser",
    .usage = "Usage: sandy-net ui [OPTIONS] [FILE...]\n"
             "\n"
             "Prints a URL on loopback. Whoever has it can change what your jails may reach.\n"
             "Shows the logs of all projects, or the files named.\n",
    .run = show_ui,
};
