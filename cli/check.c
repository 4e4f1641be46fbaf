#include "cli/commands.h"

#include "base/fd.h"
#include "ca/bundle.h"
#include "ca/ca_source.h"
#include "cli/check_commands.h"
#include "cli/conceal.h"
#include "conf/json_keys.h"
#include "conf/npmrc.h"
#include "conf/parent_chain.h"
#include "conf/policy.h"
#include "files/secrets/settings_copies.h"
#include "jail/jail.h"
#include "jail/planner.h"
#include "jail/secret_variables.h"
#include "supervisor/inspect/secret_source.h"
#include "supervisor/pac_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* Files of the home folder or the project, and what in them is worth a warning. */
static const struct {
    const char *file, *token, *proxy;
} tool_files[] = {
    {".npmrc", "_auth", "proxy"},
    {".yarnrc.yml", "npmAuth", "Proxy:"},
    {".gitconfig", "extraheader", "proxy"},
    {".curlrc", "user", "proxy"},
    {".config/pip/pip.conf", "@", "proxy"},
    {".cargo/config.toml", "token", "proxy"},
    {".m2/settings.xml", "<password>", "<proxy>"},
    {".gradle/gradle.properties", "assword", "proxyHost"},
};

static void warn(json_t *warnings, const char *subject, const char *what)
{
    char shown[PATH_MAX];
    json_array_append_new(
        warnings,
        json_sprintf("%s %s", text_escape(shown, sizeof shown, subject, strlen(subject)), what));
}

static bool mentions(struct span content, const char *word)
{
    for (struct span line; span_next_word(&content, "\n", &line);)
        if (span_find(span_trim(line), "#;") > 0 &&
            memmem(line.data, line.length, word, strlen(word)))
            return true;
    return false;
}

static const char token_warning[] =
    "may hold a token that the jail can read; see --level private and --hide";

/* check_settings looks for the tokens in most of the home's files. */
static void check_tool_files(const struct view *view, const char *folder, bool with_tokens,
                             json_t *warnings)
{
    for (size_t i = 0; folder[0] && i < COUNT_OF(tool_files); i++) {
        char path[PATH_MAX];
        char real[PATH_MAX];
        AUTO_BUFFER struct buffer content = {0};
        if (!path_join(path, folder, tool_files[i].file) || !realpath(path, real))
            continue;
        const struct view_entry *copy = view_at(view, path);
        if (copy->kind == VIEW_FILE)
            buffer_add_span(&content, copy->content);
        else if (!view_shows_host(view_at(view, real)) || !file_read(AT_FDCWD, real, &content))
            continue;
        if ((with_tokens || !strcmp(tool_files[i].file, ".curlrc")) &&
            mentions(buffer_span(&content), tool_files[i].token))
            warn(warnings, path, token_warning);
        if (mentions(buffer_span(&content), tool_files[i].proxy))
            warn(warnings, path, "names a proxy, which that tool would try instead of sandy-net's");
    }
}

/* `check` reads no secret's value, so it cannot tell which of those in .npmrc get a stand-in. */
static bool check_settings(struct file_plan *files, const struct file_inputs *inputs,
                           const struct strings *secrets, json_t *warnings, struct error *err)
{
    AUTO_STRINGS struct strings exposed = {0};
    bool has_npmrc_secrets = false;
    for (size_t i = 0; i < secrets->count; i++)
        has_npmrc_secrets |= npmrc_is_key(secrets->items[i]);
    if (!settings_copies_find_exposed(files, inputs, &exposed, err))
        return false;
    for (size_t i = 0; i < exposed.count; i++)
        if (!has_npmrc_secrets || !text_ends_with(exposed.items[i], "npmrc"))
            warn(warnings, exposed.items[i], token_warning);
    return true;
}

static void check_variables(const struct strings *environment, const struct strings *secrets,
                            json_t *warnings)
{
    for (size_t i = 0; i < environment->count; i++) {
        char name[128];
        text_format(name, sizeof name, "%.*s", (int)strcspn(environment->items[i], "="),
                    environment->items[i]);
        if (!strings_contain(secrets, name) &&
            secret_variables_match(&(struct stand_ins){0}, environment->items[i]))
            warn(warnings, name,
                 "looks like a token, and the jail gets it; see --secret and --unset");
        if (strstr(environment->items[i], ".proxyHost="))
            warn(warnings, name, "names a proxy, which Java would try instead of sandy-net's");
    }
}

static void check_links(const struct file_plan *files, json_t *warnings)
{
    const struct strings *links = &files->protection.links;
    for (size_t i = 0; i < links->count; i++)
        if (!project_check_links(files->project, links->items[i], NULL, &(struct error){0}))
            warn(warnings, links->items[i], "is a link that leaves the project");
}

/* No command of a secret is run, and no value is read. */
static bool check_inspection(const struct invocation *invocation, struct strings *secrets,
                             struct error *err)
{
    const struct config *config = &invocation->config;
    struct policy policy;
    AUTO_STRINGS struct strings trusted = {0};
    AUTO_BUNDLE struct bundle bundle = {0};
    bool valid = policy_build(&policy, config, err) && secret_source_names(config, secrets, err) &&
                 ca_source_list_trusted(config, &invocation->project, &trusted, err) &&
                 (!trusted.count || bundle_add_users(&bundle, &trusted, err));
    policy_clear(&policy);
    if (!valid || !request_policy_needs_ca(config))
        return valid;
    struct authority *authority = ca_source_load(config, &invocation->project, true, err);
    valid = authority;
    authority_free(authority);
    return valid;
}

/* Building the whole plan also finds the paths that would stop a launch. */
static bool find_warnings(const struct invocation *invocation, json_t *programs, json_t *warnings,
                          struct error *err)
{
    struct parent_chain chain;
    struct plan plan = {0};
    struct plan_inputs inputs = {.backend = jail_backend_for(&invocation->config),
                                 .passwords = &chain.passwords};
    AUTO_STRINGS struct strings secrets = {0};
    bool valid = parent_chain_build(&chain, &invocation->config, err) &&
                 file_inputs_read(&inputs.files, &invocation->config, &invocation->project,
                                  inputs.backend->files, err) &&
                 plan_build(&plan, &inputs, err);
    file_plan_print_notices(&plan.files);
    struct pac_file pac = {0};
    valid = valid && pac_file_open(&pac, &invocation->config, &invocation->project, err);
    pac_file_close(&pac);
    valid = valid && check_inspection(invocation, &secrets, err) &&
            check_commands(&plan.files, programs, warnings, err) &&
            check_settings(&plan.files, &inputs.files, &secrets, warnings, err);
    if (valid) {
        check_tool_files(&plan.files.view, invocation->project.home, false, warnings);
        check_tool_files(&plan.files.view, invocation->project.workspace, true, warnings);
        check_variables(&plan.environment, &secrets, warnings);
        check_links(&plan.files, warnings);
    }
    plan_clear(&plan);
    parent_chain_clear(&chain);
    return valid;
}

/* From each bounded option to all that the administrator's policy permits of it. */
static json_t *describe_ceiling(const struct admin_policy *admin, struct buffer *lines)
{
    json_t *ceiling = admin ? json_object() : NULL;
    for (enum option_id id = 0; admin && id < OPTION_COUNT; id++) {
        const struct settings *permitted = &admin->ceiling.settings[id];
        if (!admin->bounds[id])
            continue;
        json_t *values = json_array();
        buffer_format(lines, "ceiling on %s:%s", option_table[id].name,
                      permitted->count ? "" : " none is permitted");
        for (size_t i = 0; i < permitted->count; i++) {
            char value[1024];
            config_show(id, permitted->items[i].value, value, sizeof value);
            buffer_format(lines, " %s", value);
            json_array_append_new(values, json_string(value));
        }
        buffer_format(lines, "  (%s)\n", ADMIN_POLICY_FILE);
        json_object_set_new(ceiling, option_table[id].name, values);
    }
    return ceiling;
}

static bool add_setting(const struct config *config, enum option_id id, const struct setting *given,
                        struct buffer *lines, json_t *settings)
{
    char value[1024];
    AUTO_FREE char *concealed = strdup(given->value);
    if (!concealed)
        return false;
    conceal_setting(config, id, concealed);
    config_describe(id, &(struct setting){concealed, given->source}, lines);
    json_array_append_new(settings,
                          json_pack("{s:s,s:s,s:s}", "option", option_table[id].name, "value",
                                    config_show(id, concealed, value, sizeof value), "source",
                                    given->source));
    return true;
}

static bool print_report(const struct config *config, json_t *programs, json_t *warnings,
                         struct error *err)
{
    json_auto_t *settings = json_array();
    AUTO_BUFFER struct buffer lines = {.limit = 1 << 28};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct settings *all = &config->settings[id];
        size_t first = option_adds_up(id) || !all->count ? 0 : all->count - 1;
        for (size_t i = first; id != OPTION_JSON && id != OPTION_GROUP && i < all->count; i++)
            if (!add_setting(config, id, &all->items[i], &lines, settings))
                return fail_memory(err);
    }
    json_auto_t *ceiling = describe_ceiling(config->admin, &lines);
    if (config_flag(config, OPTION_JSON)) {
        command_print_json(json_pack("{s:O,s:O,s:O*,s:O*}", "settings", settings, "warnings",
                                     warnings, "ceiling", ceiling, "programs",
                                     json_array_size(programs) ? programs : NULL));
        return true;
    }
    fwrite(buffer_span(&lines).data, 1, buffer_length(&lines), stdout);
    check_commands_print(programs);
    if (!config->settings[OPTION_ALLOW].count && !config->settings[OPTION_ALLOW_REQUEST].count)
        puts("No rule allows anything, so there is no network.");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        printf("warning: %s\n", json_string_value(json_array_get(warnings, i)));
    return true;
}

static int check(const struct invocation *invocation)
{
    if (config_flag(&invocation->config, OPTION_SCHEMA)) {
        json_auto_t *schema = json_keys_schema();
        return json_dumpf(schema, stdout, JSON_INDENT(2)) < 0 || puts("") < 0;
    }
    struct error err;
    json_auto_t *warnings = json_array();
    json_auto_t *programs = json_array();
    bool valid = find_warnings(invocation, programs, warnings, &err) &&
                 print_report(&invocation->config, programs, warnings, &err);
    if (!valid)
        conceal_text(&invocation->config, err.text);
    return command_status(valid, &err);
}

const struct command command_check = {
    .name = "check",
    .summary = "validate the settings, and print the policy that results",
    .usage = "Usage: sandy-net check [OPTIONS] [FILE]\n"
             "\n"
             "Prints each setting with its source, and warns of tokens that the jail can read.\n"
             "FILE counts as --config. Takes the options of run.\n",
    .settings = SETTINGS_TO_SHOW,
    .run = check,
};
