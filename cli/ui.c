#include "cli/client.h"
#include "cli/jail_list.h"
#include "cli/logs.h"
#include "cli/page_scope.h"
#include "conf/rule_text.h"
#include "conf/values.h"
#include "review/page/live_page.h"

#include <string.h>

static json_t *list_jails(const void *project)
{
    return jail_list(project, false);
}

/* Also a jail that is suspended, or too old to judge rules, gets them echoed as understood. */
static json_t *with_rules(json_t *reply, json_t *request)
{
    if (!reply || !value_lists("allow,deny", client_text(request, "op")))
        return reply;
    json_t *rules = json_array();
    struct span word;
    for (struct span rest = span_of(client_text(request, "value"));
         span_next_word(&rest, RULE_SEPARATORS, &word);) {
        char text[RULE_TEXT_SIZE];
        char meaning[RULE_TEXT_SIZE] = "a group";
        struct rule rule;
        text_escape(text, sizeof text, word.data, word.length);
        if (word.data[0] != '@' && rule_parse(word, &rule, &(struct error){0})) {
            rule_format(&rule, text);
            rule_describe(&rule, meaning);
        }
        json_array_append_new(rules, json_pack("{s:s,s:s}", "rule", text, "meaning", meaning));
    }
    json_object_set_new(reply, "rules", rules);
    return reply;
}

static json_t *call_jail(const void *project, json_t *request, struct error *err)
{
    const char *name = client_text(request, "jail");
    if (!value_lists("allow,deny,stop,answer,judge", client_text(request, "op"))) {
        error_set(err, "unknown request");
        return NULL;
    }
    if (!value_check_name(span_of(name), err))
        return NULL;
    json_auto_t *status = jail_list_find(project, name);
    if (status && !strcmp(client_text(status, "run"), client_text(request, "run")))
        return with_rules(client_order(project, name, request, err), request);
    error_set(err,
              status ? "that jail has ended, and another has its name" : "that jail has ended");
    return NULL;
}

static bool open_logs(const void *invocation, struct reader *reader, struct error *err)
{
    return logs_open(reader, invocation, NULL, err);
}

static int show_ui(const struct invocation *invocation)
{
    struct live_page page = {
        .logs = {open_logs, invocation},
        .port = (uint16_t)value_number(config_value(&invocation->config, OPTION_PORT)),
        .owner = &invocation->project,
        .list_jails = list_jails,
        .call_jail = call_jail,
    };
    struct error err;
    page_scope_describe(invocation, &page.scope);
    return command_status(live_page_serve(&page, &err), &err);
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
