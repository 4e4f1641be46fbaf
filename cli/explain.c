#include "cli/commands.h"

#include "cli/explain_command.h"
#include "conf/policy.h"
#include "conf/presets.h"
#include "files/agent/planner.h"
#include "files/file_planner.h"
#include "files/held/paths.h"
#include "jail/jail.h"
#include "proxy/dial/interfaces.h"
#include "proxy/http/rewrite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct explanation {
    bool allowed;
    const char *reason; /* a stable code */
    const char *rule, *source;
    char detail[1024];
};

static void print_explanation(const struct config *config, const char *subject,
                              const struct explanation *result)
{
    char raw[2 * PATH_MAX];
    char shown[2 * PATH_MAX];
    text_format(raw, sizeof raw, "%s: %s: %s", subject, result->allowed ? "allowed" : "denied",
                result->detail);
    if (result->rule)
        text_append(raw, sizeof raw, " '%s' from %s", result->rule, result->source);
    text_escape(shown, sizeof shown, raw, strlen(raw));
    if (config_flag(config, OPTION_JSON))
        command_print_json(json_pack(
            "{s:s,s:s,s:s*,s:s*,s:s}", "verdict", result->allowed ? "allow" : "deny", "reason",
            result->reason, "rule", result->rule, "source", result->source, "detail", shown));
    else
        puts(shown);
}

/* No name is looked up, so the guard can speak only of addresses that are given as such. */
static struct judgement judge_without_lookup(const struct policy *policy,
                                             const struct endpoint *target)
{
    struct judgement judgement = policy_judge(policy, target);
    struct ip address = host_is_address(&target->host) || !host_is_loopback(&target->host)
                            ? target->host.address
                            : IP_LOOPBACK_V4;
    if (!address.length || judgement.ruling == RULING_DENIED ||
        judgement.ruling == RULING_NOT_ALLOWED)
        return judgement;
    struct interfaces interfaces = {0};
    interfaces_current(&interfaces, 0);
    struct judgement guarded = policy_judge_address(policy, target, &address, &interfaces.own);
    interfaces_clear(&interfaces);
    return guarded.ruling == RULING_ALLOWED ? judgement : guarded;
}

/* If a request is judged, and not just its host, `subject` is rewritten to say so. */
static struct judgement judge_url(const struct config *config, const struct policy *policy,
                                  const struct endpoint *target, const char *text,
                                  char subject[PATH_MAX])
{
    struct judgement of_host = judge_without_lookup(policy, target);
    struct http_url url;
    if (!http_split_url(span_of(text), &url) || !request_policy_covers(&policy->requests, target) ||
        (of_host.ruling != RULING_ALLOWED && of_host.ruling != RULING_TOLERATED))
        return of_host;
    url.path.length = span_find(url.path, "?");
    struct request_facts request = {config_value(config, OPTION_METHOD),
                                    url.path.length ? url.path : span_of("/"), false};
    text_format(subject, PATH_MAX, "%s %s%.*s", request.method,
                endpoint_format(target, (char[ENDPOINT_TEXT_SIZE]){0}), (int)request.path.length,
                request.path.data);
    struct judgement of_request = policy_judge_request(policy, target, request);
    return of_request.ruling == RULING_ALLOWED && !of_request.rule ? of_host : of_request;
}

static bool explain_host(const struct invocation *invocation, const char *text, bool *allowed,
                         struct error *err)
{
    static const struct explanation by_ruling[] = {
        [RULING_ALLOWED] = {true, "allowed", .detail = "by the rule"},
        [RULING_TOLERATED] = {true, "permissive",
                              .detail = "by no rule, but the level is permissive"},
        [RULING_ASK] = {false, "ask", .detail = "no rule allows it, so you would be asked"},
        [RULING_NOT_ALLOWED] = {false, "not-allowed", .detail = "no rule allows it"},
        [RULING_DENIED] = {false, "denied", .detail = "by the rule"},
        [RULING_PRIVATE_ADDRESS] = {false, "private-address", .detail = "it needs --allow-private"},
        [RULING_AMBIGUOUS] = {false, "ambiguous-request",
                              .detail = "servers read this path in different ways"},
    };
    struct endpoint target;
    struct policy policy = {0};
    bool valid = command_read_destination(text, &target, err) &&
                 policy_build(&policy, &invocation->config, err);
    if (valid) {
        char subject[PATH_MAX];
        endpoint_format(&target, subject);
        struct judgement judgement =
            judge_url(&invocation->config, &policy, &target, text, subject);
        struct explanation result = by_ruling[judgement.ruling];
        if (judgement.ruling == RULING_PRIVATE_ADDRESS && judgement.rule)
            text_format(result.detail, sizeof result.detail, "it is private, and outside the");
        if (judgement.is_per_request)
            text_format(result.detail, sizeof result.detail,
                        "for some requests only, as by the rule");
        result.rule = judgement.rule ? judgement.rule->text : NULL;
        result.source = judgement.rule ? judgement.rule->source : NULL;
        print_explanation(&invocation->config, subject, &result);
        *allowed = result.allowed;
    }
    policy_clear(&policy);
    return valid;
}

static struct explanation describe_path(const struct file_plan *files, const char *path, char *held)
{
    const struct view_entry *holder = view_at(&files->view, path);
    const char *covering =
        view_writes_host(holder) ? protection_covering(&files->protection, path) : NULL;
    struct explanation result = {true, "writable", holder->path,
                                 holder->rank == RANK_USER ? "an option or setting" : "the level",
                                 "writable, by the rule for"};
    if (held_paths_find(files, path, held) && (covering || holder->is_protected))
        return (struct explanation){true, "held", held, "the protected files",
                                    "writable, but held in the jail as"};
    if (holder->is_own_copy && agent_planner_holds(files, holder, path))
        return (struct explanation){true, "held", holder->path, "--agent",
                                    "writable, but held in the jail as a setting in"};
    if (covering || holder->is_protected)
        return (struct explanation){false, "protected", covering ? covering : holder->path,
                                    "the protected files", "readable, but protected as"};
    if (holder->kind == VIEW_HIDE || file_plan_is_closed(files, holder))
        return (struct explanation){false, "hidden", result.rule, result.source,
                                    "hidden, by the rule for"};
    if (holder->is_device)
        return (struct explanation){true, "writable", result.rule, result.source,
                                    "usable as a device, by the rule for"};
    if (holder->kind == VIEW_READ || holder->kind == VIEW_FILE)
        return (struct explanation){false, "read-only", result.rule, result.source,
                                    "read-only, by the rule for"};
    if (!view_writes_host(holder))
        return (struct explanation){true, "jail-only", result.rule, result.source,
                                    "writable, but not on the host, by the rule for"};
    return result;
}

static void point_out_missing_scheme(const char *text)
{
    char first[PATH_MAX];
    text_format(first, sizeof first, "%.*s", (int)strcspn(text, "/"), text);
    if (first[0] != '.' && strchr(first, '.') && access(first, F_OK) < 0)
        notice("that is taken as a file; for a request, put https:// before it");
}

static bool explain_path(const struct invocation *invocation, const char *text, bool *allowed,
                         struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct file_plan files = {0};
    struct file_inputs inputs;
    bool valid = project_absolute_path(&invocation->project, text, path, err) &&
                 file_inputs_read(&inputs, &invocation->config, &invocation->project,
                                  jail_backend_for(&invocation->config)->files, err) &&
                 file_plan_build(&files, &inputs, err);
    file_plan_print_notices(&files);
    if (valid) {
        point_out_missing_scheme(text);
        path_resolve(path, real, NULL);
        char held[PATH_MAX];
        struct explanation result = describe_path(&files, real, held);
        if (!result.allowed && file_plan_is_admins(&files, real))
            result.source = ADMIN_POLICY_FILE;
        print_explanation(&invocation->config, real, &result);
        *allowed = result.allowed;
    }
    file_plan_clear(&files);
    return valid;
}

static bool list_groups(const struct config *config, const char *wanted, struct error *err)
{
    struct config all = {0};
    json_auto_t *groups = json_object();
    bool loaded = presets_add_groups(&all, err) && config_merge(&all, config, err);
    for (size_t i = 0; loaded && i < all.settings[OPTION_GROUP].count; i++) {
        const char *pair = all.settings[OPTION_GROUP].items[i].value;
        size_t length = strcspn(pair, " ");
        if (wanted && !span_equals_nocase((struct span){pair, length}, wanted + 1))
            continue;
        json_auto_t *name = json_stringn(pair, length);
        if (!json_object_get(groups, json_string_value(name)))
            json_object_set_new(groups, json_string_value(name), json_object());
        json_object_set_new(json_object_get(groups, json_string_value(name)), pair + length + 1,
                            json_string(all.settings[OPTION_GROUP].items[i].source));
    }
    config_clear(&all);
    if (config_flag(config, OPTION_JSON))
        command_print_json(json_incref(groups));
    for (void *at = json_object_iter(groups); at && !config_flag(config, OPTION_JSON);
         at = json_object_iter_next(groups, at)) {
        char shown[256];
        json_t *rules = json_object_iter_value(at);
        printf("@%s:", text_escape(shown, sizeof shown, json_object_iter_key(at),
                                   strlen(json_object_iter_key(at))));
        for (void *rule = json_object_iter(rules); rule; rule = json_object_iter_next(rules, rule))
            printf(" %s", text_escape(shown, sizeof shown, json_object_iter_key(rule),
                                      strlen(json_object_iter_key(rule))));
        puts("");
    }
    return loaded && (json_object_size(groups) || fail(err, "there is no such group"));
}

static int explain(const struct invocation *invocation)
{
    const char *subject = invocation->rest[0];
    struct error err;
    bool allowed = true;
    bool valid;
    if (explain_command_is_meant(invocation))
        valid = explain_command(invocation, &allowed, &err);
    else if (subject && invocation->rest[1])
        valid = fail(&err, "explain takes one host, URL or path, or a command after --");
    else if (!subject || subject[0] == '@')
        valid = list_groups(&invocation->config, subject, &err);
    else if (strchr("./~", subject[0]) || (strchr(subject, '/') && !strstr(subject, "://")))
        valid = explain_path(invocation, subject, &allowed, &err);
    else
        valid = explain_host(invocation, subject, &allowed, &err);
    return valid ? !allowed : command_status(false, &err);
}

const struct command command_explain = {
    .name = "explain",
    .summary = "say whether a host, path or command is allowed, and why",
    .usage = "Usage: sandy-net explain [OPTIONS] [HOST[:PORT] | URL | PATH | @GROUP]\n"
             "       sandy-net explain [OPTIONS] -- COMMAND... | -c TEXT\n"
             "\n"
             "Exits with 0 if the host can be reached, the path written or the command run,\n"
             "and with 1 if not. The default port is 443. With no argument, lists the groups.\n"
             "Takes the options of run.\n",
    .settings = SETTINGS_TO_SHOW,
    .run = explain,
};
