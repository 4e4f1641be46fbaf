#include "cli/delegated_run.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/call_foreground.h"
#include "cli/call_options.h"
#include "cli/client.h"
#include "conf/document.h"
#include "conf/narrowing.h"
#include "conf/presets.h"
#include "conf/values.h"
#include "jail/delegation_socket.h"
#include "jail/inner.h"

#include <string.h>

enum {
    MOST_SHOWN = 10
};

int delegated_run_connect(void)
{
    struct sockaddr_un address;
    socklen_t length = delegation_address(&address);
    AUTO_CLOSE int fd = access(JAIL_MARK, F_OK) == 0 ? system_socket(AF_UNIX, SOCK_SEQPACKET) : -1;
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, length) == 0 ? fd_take(&fd) : -1;
}

void delegated_run_advise(void)
{
    if (access(JAIL_MARK, F_OK) == 0)
        notice("this is inside a jail already. To start stricter jails from there, give the outer "
               "`sandy-net run` the option --delegate");
}

static bool is_taken(enum option_id id)
{
    static const enum option_id others[] = {
        OPTION_READ,      OPTION_SSH_AGENT,    OPTION_TIMEOUT, OPTION_ENV,
        OPTION_UNSET,     OPTION_DELEGATE,     OPTION_LEVEL,   OPTION_NAME,
        OPTION_WORKSPACE, OPTION_FAIL_ON_DENY, OPTION_QUIET,   OPTION_IF_UNAVAILABLE,
        OPTION_CONFIG,    OPTION_GROUP};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] == id)
            return true;
    return narrowing_has_option(id);
}

static bool check_options(const struct config *config, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool is_given = option_table[id].shape == SHAPE_FLAG ? config_flag(config, id)
                                                             : config->settings[id].count > 0;
        if (is_given && !is_taken(id))
            return fail(err,
                        "--%s is not available in a delegated run, which can only take from what "
                        "its parent has",
                        option_table[id].name);
    }
    return true;
}

/* As in any run, it writes its workspace and reaches nothing unless it asks. */
static bool add_defaults(struct narrowing *narrowing, const struct invocation *invocation,
                         struct error *err)
{
    const struct config *config = &invocation->config;
    const struct settings *reads = &config->settings[OPTION_READ];
    const char *agent = config_flag(config, OPTION_SSH_AGENT) ? getenv("SSH_AUTH_SOCK") : "";
    const char *workspace = invocation->project.workspace;
    narrowing->keeps_home = !config_flag(config, OPTION_READ_ONLY);
    narrowing->lists[OPTION_WRITE] = narrowing->lists[OPTION_ALLOW] = true;
    narrowing->lists[OPTION_HOST_PORT] = narrowing->lists[OPTION_UNIX_SOCKET] = true;
    for (size_t i = 0; i < reads->count; i++)
        if (!config_add(&narrowing->config, OPTION_PROTECT, span_of(reads->items[i].value),
                        "--read", err))
            return false;
    if (!agent)
        return fail(err, "--ssh-agent asks for more than its parent allows");
    return (!*agent || config_add(&narrowing->config, OPTION_UNIX_SOCKET, span_of(agent),
                                  "--ssh-agent", err)) &&
           (config_flag(config, OPTION_READ_ONLY) || access(workspace, W_OK) < 0 ||
            config_add(&narrowing->config, OPTION_WRITE, span_of(workspace), "the workspace", err));
}

/* The jail around it obeys the project's settings already, and hides the user's. */
static bool load_settings(struct invocation *invocation, struct error *err)
{
    const struct settings *files = &invocation->given.settings[OPTION_CONFIG];
    AUTO_STRINGS struct strings remarks = {0};
    for (size_t i = 0; i < files->count; i++) {
        AUTO_BUFFER struct buffer content = {0};
        const char *path = files->items[i].value;
        if (!document_read(path, true, &content, err) ||
            !document_parse(&invocation->config, path, buffer_span(&content), &remarks, err))
            return false;
    }
    for (size_t i = 0; i < remarks.count; i++)
        notice("%s", remarks.items[i]);
    return config_merge(&invocation->config, &invocation->given, err) &&
           (!invocation->config.settings[OPTION_GROUP].count ||
            presets_expand(&invocation->config, err));
}

static bool read_order(const struct invocation *invocation, struct call_order *order,
                       struct error *err)
{
    const struct config *config = &invocation->config;
    AUTO_NARROWING struct narrowing narrowing = {0};
    order->directory = invocation->project.directory;
    order->needs_directory = order->empties_environment = true;
    order->has_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    order->extras = json_pack(
        "{s:I,s:b,s:s*,s:s*}", "call", (json_int_t)jail_own_call(), "delegate",
        config_flag(config, OPTION_DELEGATE), "name", config_value(config, OPTION_NAME), "level",
        config->settings[OPTION_LEVEL].count ? config_value(config, OPTION_LEVEL) : NULL);
    for (char **variable = environ; *variable; variable++)
        if (strchr(*variable, '=') && !text_starts_with(*variable, "SANDY_ALLOWED_DOMAINS=") &&
            !strings_add(&order->set, *variable))
            return fail_memory(err);
    return check_options(config, err) && call_options_read(order, invocation, err) &&
           narrowing_take_options(&narrowing, config, err) &&
           add_defaults(&narrowing, invocation, err) &&
           (order->narrowings = json_pack("[o]", narrowing_write(&narrowing, err)));
}

static bool is_about_network(json_t *denial)
{
    return value_lists("net,dns,http", client_text(denial, "kind"));
}

static bool is_about_command(json_t *denial)
{
    return !strcmp(client_text(denial, "kind"), "exec");
}

static void print_denials(json_t *denials)
{
    for (size_t i = 0; i < SMALLER(json_array_size(denials), MOST_SHOWN); i++) {
        json_t *denial = json_array_get(denials, i);
        const char *key = is_about_network(denial)                                       ? "host"
                          : !is_about_command(denial) && json_object_get(denial, "path") ? "path"
                                                                                         : "exe";
        const char *fix = client_text(denial, "fix");
        bool is_blocked = !strcmp(client_text(denial, "verdict"), "deny");
        notice("%s %s: %s%s%s", is_blocked ? "blocked" : "would block", client_text(denial, key),
               client_text(denial, "detail"),
               *fix ? "\n  to allow it, here and in the jail around: " : "", fix);
    }
    if (json_array_size(denials) > MOST_SHOWN)
        notice("blocked %zu more", json_array_size(denials) - MOST_SHOWN);
}

/* Those that were left out of the result may be of any kind. */
static bool fails_on_denial(const struct config *config, json_t *result)
{
    const char *kinds = config_value(config, OPTION_FAIL_ON_DENY);
    json_t *denials = json_object_get(result, "denials");
    if (config->settings[OPTION_FAIL_ON_DENY].count && json_object_get(result, "denials_omitted"))
        return true;
    for (size_t i = 0; kinds && i < json_array_size(denials); i++) {
        json_t *denial = json_array_get(denials, i);
        if (value_lists(kinds, is_about_network(denial)   ? "net"
                               : is_about_command(denial) ? "exec"
                                                          : "file"))
            return true;
    }
    return false;
}

int delegated_run(struct invocation *invocation, int supervisor)
{
    struct call_order order = {0};
    struct call call = CALL_NONE;
    struct error err = {.text = "out of memory"};
    call.control = supervisor;
    if (load_settings(invocation, &err) && read_order(invocation, &order, &err)) {
        call_foreground(&call, supervisor, &order, -1);
    } else {
        notice("%s", err.text);
        call_fail(&call, &err);
    }
    json_auto_t *result = call_finish(&call, true);
    json_t *denials = json_object_get(result, "denials");
    call_close(&call);
    call_options_clear(&order);
    if (!config_flag(&invocation->config, OPTION_QUIET))
        print_denials(denials);
    return !call.end.status && fails_on_denial(&invocation->config, result) ? EXIT_DENIED
                                                                            : call.end.status;
}
