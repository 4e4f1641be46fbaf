#include "cli/commands.h"

#include "base/child.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/pac_setting.h"
#include "jail/jail.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

enum {
    CONNECT_SECONDS = 5
};

/* Runs a program in a folder, and collects what it says. True if it succeeds. */
static bool run_quietly(const char *const *words, const char *folder, struct buffer *said)
{
    struct child child;
    if (!child_fork(&child))
        return false;
    if (child.pid == 0) {
        int nothing = open("/dev/null", O_RDWR);
        if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
            dup2(child.pipe, STDERR_FILENO) >= 0 && chdir(folder) == 0)
            execv(words[0], (char *const *)words);
        _exit(EXIT_REFUSED);
    }
    bool is_read = fd_read_all(child.pipe, said);
    buffer_add_u8(said, '\0');
    return child_finish(&child) && is_read && !said->failed;
}

/* The settings that decide how a host is reached. The parent is in the environment, for its
 * password. */
static bool add_route(const struct invocation *invocation, struct strings *words)
{
    static const enum option_id ids[] = {OPTION_NO_PROXY, OPTION_UPSTREAM_CA, OPTION_UPSTREAM_PAC,
                                         OPTION_ALLOW_PRIVATE, OPTION_CONNECT_TIMEOUT};
    for (const enum option_id *id = ids; id < ids + COUNT_OF(ids); id++) {
        const struct settings *settings = &invocation->config.settings[*id];
        for (size_t i = 0; i < settings->count; i++) {
            char path[PATH_MAX];
            char word[PATH_MAX + 32];
            const char *value = settings->items[i].value;
            const char *file = *id == OPTION_UPSTREAM_CA    ? value
                               : *id == OPTION_UPSTREAM_PAC ? pac_setting_path(value)
                                                            : NULL;
            if (file && project_absolute_path(&invocation->project, file, path, &(struct error){0}))
                value = path;
            if (!text_format(word, sizeof word, "--%s=%s", option_table[*id].name, value) ||
                !strings_add(words, word))
                return false;
        }
    }
    return true;
}

/* A real run, with a workspace and a state of its own, so that no project's log mentions it. */
static bool try_jail(const struct invocation *invocation, const char *trial, const char *rule,
                     const char *script, struct buffer *said)
{
    char program[PATH_MAX];
    char state[PATH_MAX + 32];
    char workspace[] = "/tmp/sandy-net-doctor.XXXXXX";
    AUTO_STRINGS struct strings words = {0};
    text_format(state, sizeof state, "SANDY_HOME=%s/state", trial);
    const char *const first[] = {"/usr/bin/env", state, program,  "run",   "--quiet",
                                 "--timeout",    "20",  "--read", program, NULL};
    if (!system_own_path(program) || !strings_add_all(&words, first) ||
        !add_route(invocation, &words) ||
        !strings_add_all(&words,
                         (const char *const[]){"--allow", rule, "-c", script, program, NULL}) ||
        !mkdtemp(workspace)) {
        buffer_format(said, "cannot prepare a trial: %s%c", strerror(errno), '\0');
        return false;
    }
    bool runs = run_quietly((const char *const *)words.items, workspace, said);
    return folder_remove_tree(AT_FDCWD, workspace) && runs;
}

static bool try_connect(const void *context, struct error *err)
{
    const struct endpoint *parent = context;
    char port[8];
    struct addrinfo *found;
    text_format(port, sizeof port, "%u", parent->port);
    alarm(CONNECT_SECONDS);
    int result = getaddrinfo(parent->host.name, port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result)
        return fail(err, "%s", gai_strerror(result));
    for (const struct addrinfo *one = found; one; one = one->ai_next) {
        AUTO_CLOSE int fd = system_socket(one->ai_family, SOCK_STREAM);
        if (fd >= 0 && connect(fd, one->ai_addr, one->ai_addrlen) == 0)
            return true;
    }
    return fail(err, "%s", strerror(errno));
}

static bool examine_parent(struct probe_report *report, const struct config *config)
{
    struct parent_chain chain;
    struct error err;
    bool is_valid = parent_chain_build(&chain, config, &err);
    const struct parent *parent =
        chain.for_tunnels.protocol ? &chain.for_tunnels : &chain.for_plain_http;
    const char *fault = parent->fault ? parent->fault : chain.for_plain_http.fault;
    is_valid = is_valid && (!fault || fail(&err, "%s", fault));
    bool has_one = is_valid && parent->protocol;
    bool is_fine = is_valid && (!has_one || probe_in_child(try_connect, &parent->endpoint, &err));
    char name[ENDPOINT_TEXT_SIZE];
    char detail[sizeof err.text + sizeof name + 64];
    if (has_one)
        text_format(detail, sizeof detail, "%s: %s", endpoint_format(&parent->endpoint, name),
                    is_fine ? "it takes connections; `sandy-net doctor HOST` also tries the login"
                            : err.text);
    probe_report_add(
        report,
        (struct check){"parent-proxy", is_fine,
                       has_one    ? detail
                       : is_valid ? "none is set"
                                  : err.text,
                       "no host can be reached, since there is no direct fallback",
                       "correct HTTPS_PROXY or --upstream-proxy, or give --upstream-proxy none"});
    parent_chain_clear(&chain);
    return has_one;
}

static void examine_pac(struct probe_report *report, bool has_parent)
{
    static const char script[] =
        "{ printenv auto_proxy AUTO_PROXY | grep . ||"
        "  printenv | grep -i '^[a-z]*_proxy=.*\\(\\.pac\\|wpad\\.dat\\)' ||"
        "  gsettings get org.gnome.system.proxy mode | grep auto ||"
        "  grep '^ProxyType=[23]' \"${XDG_CONFIG_HOME:-$HOME/.config}/kioslaverc\" ||"
        "  scutil --proxy | grep 'ProxyAuto.*Enable : 1'; } 2>/dev/null";
    AUTO_BUFFER struct buffer said = {0};
    if (run_quietly((const char *const[]){"/bin/sh", "-c", script, NULL}, "/", &said))
        probe_report_add(
            report,
            (struct check){"pac", has_parent, "this machine finds its proxy by a PAC file",
                           "sandy-net is not told of that file, so it would connect directly",
                           "give its URL to --upstream-pac, or name the proxy that it chooses in "
                           "HTTPS_PROXY"});
}

static void examine_host(struct probe_report *report, const struct invocation *invocation,
                         const char *trial, const struct endpoint *target)
{
    char rule[ENDPOINT_TEXT_SIZE];
    char script[ENDPOINT_TEXT_SIZE + 32];
    AUTO_BUFFER struct buffer said = {0};
    text_format(script, sizeof script, "exec \"$0\" connect %s %u", target->host.name,
                target->port);
    bool is_reached = try_jail(invocation, trial, endpoint_format(target, rule), script, &said);
    probe_report_add(
        report,
        (struct check){.name = "host", is_reached, is_reached ? rule : buffer_span(&said).data});
}

static bool examine(struct probe_report *report, const struct invocation *invocation,
                    const struct endpoint *target)
{
    struct project trial = invocation->project;
    struct error err = {.text = "the path of the state folder is too long"};
    AUTO_BUFFER struct buffer said = {0};
    bool has_state = path_make_folders(trial.state, 0700, &err) &&
                     path_join(trial.folder, trial.state, "doctor-XXXXXX") &&
                     (mkdtemp(trial.folder) || fail_errno(&err, "cannot write in %s", trial.state));
    jail_probe(report, &trial);
    probe_report_add(report,
                     (struct check){"state-folder", has_state, has_state ? trial.state : err.text,
                                    "no jail can run without its log",
                                    "set SANDY_HOME to a writable folder"});
    if (pac_setting_is_on(config_value(&invocation->config, OPTION_UPSTREAM_PAC)))
        probe_report_add(
            report, (struct check){.name = "parent-proxy",
                                   true,
                                   "a PAC file chooses it; `sandy-net doctor HOST` tries that"});
    else
        examine_pac(report, examine_parent(report, &invocation->config));
    if (!has_state)
        return false;
    bool runs = try_jail(invocation, trial.folder, "", "true", &said);
    probe_report_add(
        report,
        (struct check){.name = "jail", runs, runs ? "a trial has run" : buffer_span(&said).data});
    if (runs && target)
        examine_host(report, invocation, trial.folder, target);
    if (!folder_remove_tree(AT_FDCWD, trial.folder))
        notice("cannot remove %s", trial.folder);
    return runs;
}

static void print_member(json_t *check, const char *key, const char *before_first,
                         const char *indent)
{
    struct span line;
    const char *text = json_string_value(json_object_get(check, key));
    for (struct span rest = span_of(text ? text : ""); span_next_word(&rest, "\n", &line);
         before_first = indent)
        printf("%s%.*s", before_first, (int)line.length, line.data);
}

static void print_checks(json_t *checks, bool is_available)
{
    static const char indent[] = "\n         ";
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        printf("%-9s%s", json_is_true(json_object_get(check, "ok")) ? "ok" : "PROBLEM",
               json_string_value(json_object_get(check, "name")));
        print_member(check, "detail", ": ", indent);
        print_member(check, "cost", "\n         cost: ", indent);
        print_member(check, "fix", "\n         fix: ", indent);
        puts("");
    }
    puts(is_available ? "\nJails can run on this machine." : "\nNo jail can run on this machine.");
}

static int doctor(const struct invocation *invocation)
{
    struct endpoint target;
    struct error err;
    char *const *words = invocation->rest;
    if (words[0] && words[1])
        return command_status(fail(&err, "doctor takes one host"), &err);
    if (words[0] && !command_read_destination(words[0], &target, &err))
        return command_status(false, &err);
    const char *parent = config_value(&invocation->config, OPTION_UPSTREAM_PROXY);
    if (parent)
        setenv(option_table[OPTION_UPSTREAM_PROXY].variable, parent, true);
    json_auto_t *checks = json_array();
    bool is_available =
        examine(&(struct probe_report){checks}, invocation, words[0] ? &target : NULL);
    if (config_flag(&invocation->config, OPTION_JSON))
        command_print_json(json_pack("{s:b,s:O}", "available", is_available, "checks", checks));
    else
        print_checks(checks, is_available);
    return is_available ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "try what a jail needs of this machine",
    .usage = "Usage: sandy-net doctor [OPTIONS] [HOST[:PORT] | URL]\n"
             "\n"
             "Says what is missing, what that costs, and how to get it. Exits with 0 if a jail\n"
             "can run, and with 1 if not. With a host, also connects to it from a jail; that\n"
             "does not change the exit status.\n",
    .settings = SETTINGS_IF_USABLE,
    .run = doctor,
};
