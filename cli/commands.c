#include "cli/commands.h"

#include "base/exit_status.h"
#include "proxy/http/rewrite.h"

#include <stdio.h>

const struct command *const all_commands[] = {
    &command_run,
    &command_enter,
    &command_ssh_config,
    &command_proxy,
    &command_init,
    &command_trust,
    &command_check,
    &command_explain,
    &command_ps,
    &command_exec,
    &command_serve,
    &command_stop,
    &command_allow,
    &command_deny,
    &command_publish,
    &command_host_port,
    &command_reload,
    &command_ask,
    &command_diff,
    &command_apply,
    &command_discard,
    &command_prune,
    &command_log,
    &command_learn,
    &command_report,
    &command_ui,
    &command_ca,
    &command_doctor,
    &command_profile,
    &command_connect,
    NULL,
};

int command_status(bool fine, const struct error *err)
{
    if (!fine)
        notice("%s", err->text);
    return fine ? EXIT_SUCCESS : EXIT_REFUSED;
}

bool command_read_destination(const char *text, struct endpoint *target, struct error *err)
{
    struct http_url url;
    bool is_url = http_split_url(span_of(text), &url);
    uint16_t port = is_url && span_equals_nocase(url.scheme, "http")  ? HTTP_PORT
                    : is_url && span_equals_nocase(url.scheme, "ssh") ? 22
                                                                      : HTTPS_PORT;
    return endpoint_parse(is_url ? url.authority : span_of(text), port, target, err) ||
           fail_within(err, "%s", text);
}

void command_print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
}

bool command_flush_output(struct error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(err, "cannot write the output");
}

bool invocation_command(const struct invocation *invocation, struct strings *command)
{
    /* An image need not have the user's shell. */
    const char *shell = config_value(&invocation->config, OPTION_IMAGE) ? NULL : getenv("SHELL");
    if (invocation->shell_text && !(strings_add(command, "/bin/sh") && strings_add(command, "-c") &&
                                    strings_add(command, invocation->shell_text)))
        return false;
    for (char **word = invocation->rest; *word; word++)
        if (!strings_add(command, *word))
            return false;
    return command->count || strings_add(command, shell && *shell ? shell : "/bin/sh");
}
