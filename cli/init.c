#include "cli/commands.h"

#include "base/fd.h"
#include "cli/confirm.h"
#include "conf/host.h"
#include "files/git/config.h"
#include "jail/jail.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Mirrors differ from user to user, so each tool's own settings are asked for their URLs. */
static const struct {
    const char *name, *markers, *query;
} ecosystems[] = {
    {"npm", "package.json", "npm config get registry"},
    {"pip", "pyproject.toml requirements.txt setup.py",
     "echo \"$PIP_INDEX_URL $PIP_EXTRA_INDEX_URL\"; python3 -m pip config list | grep index"},
    {"cargo", "Cargo.toml",
     "grep -hE '^ *(registry|index) *=' \"${CARGO_HOME:-$HOME/.cargo}\"/config*"},
    {"Go", "go.mod",
     "go env GOPROXY; echo \"https://$(go env GOSUMDB | cut -d+ -f1 | grep -vx off)\""},
    {"Maven", "pom.xml", "grep -o '<url>[^<]*' \"$HOME/.m2/settings.xml\""},
    {"Nix", "flake.nix devenv.nix",
     "nix --extra-experimental-features nix-command config show substituters"},
};

static void add_host(struct strings *rules, struct span authority, bool with_port)
{
    authority = host_without_login(authority);
    struct endpoint endpoint;
    char rule[ENDPOINT_TEXT_SIZE];
    if (!with_port)
        authority.length = span_find(authority, ":");
    if (!endpoint_parse(authority, HTTPS_PORT, &endpoint, &(struct error){0}))
        return;
    endpoint.port = endpoint.port == HTTPS_PORT ? 0 : endpoint.port;
    if (!strings_contain(rules, endpoint_format(&endpoint, rule)) && !strings_add(rules, rule))
        notice("out of memory");
}

static void add_urls(struct strings *rules, struct span text)
{
    for (const char *mark; (mark = memmem(text.data, text.length, "://", 3));) {
        text = span_from(text, (size_t)(mark - text.data) + 3);
        add_host(rules, (struct span){text.data, span_find(text, "/,|\"'< \t\r\n")}, true);
    }
}

static void write_section(struct buffer *out, const char *title, const struct strings *rules)
{
    buffer_format(out, "\n# %s\n", title);
    for (size_t i = 0; i < rules->count; i++)
        buffer_format(out, "%s\n", rules->items[i]);
    if (!rules->count)
        buffer_add_text(
            out, "# Your settings name no host. Run it once, and add what the summary lists.\n");
}

static void propose_remotes(const struct project *project, struct buffer *out)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer config = {0};
    AUTO_STRINGS struct strings rules = {0};
    struct span rest =
        path_join(path, project->workspace, ".git/config") && file_read(AT_FDCWD, path, &config)
            ? buffer_span(&config)
            : span_of("");
    for (struct git_setting setting = {0}; git_config_next(&rest, &setting);) {
        struct span url = span_of(setting.value);
        if (!text_ends_with(setting.key, "url"))
            continue;
        if (strstr(setting.value, "://"))
            add_urls(&rules, url);
        else if (span_find(url, ":") < span_find(url, "/"))
            add_host(&rules, url, false);
    }
    if (rules.count)
        write_section(out, "git remotes", &rules);
}

static bool has_marker(const char *folder, const char *markers)
{
    struct span word;
    for (struct span rest = span_of(markers); span_next_word(&rest, " ", &word);) {
        char path[PATH_MAX];
        if (text_format(path, sizeof path, "%s/%.*s", folder, (int)word.length, word.data) &&
            access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static void propose_ecosystem(struct buffer *out, const char *name, const char *query)
{
    /* From the root, so that nothing in the project, which may be hostile, is read or run. */
    char script[256];
    text_format(script, sizeof script, "cd / && { %s; } </dev/null 2>/dev/null", query);
    FILE *answer = popen(script, "re"); /* NOLINT(cert-env33-c): the script is a constant */
    AUTO_BUFFER struct buffer text = {0};
    AUTO_STRINGS struct strings rules = {0};
    if (answer && fd_read_all(fileno(answer), &text))
        add_urls(&rules, buffer_span(&text));
    if (answer)
        pclose(answer);
    write_section(out, name, &rules);
}

/* A project's level would replace one that the user has chosen, which may be stricter. */
static bool wants_level(const struct invocation *invocation)
{
    struct config config = {0};
    struct sources sources = {.project = &invocation->project, .given = &invocation->given};
    AUTO_STRINGS struct strings remarks = {0};
    bool is_open = sources_load(&config, &sources, &remarks, &(struct error){0}) &&
                   !config.settings[OPTION_LEVEL].count;
    config_clear(&config);
    return is_open && jail_backend()->files.can_mount;
}

/* Returns the config.json to write beside `rules_name`, or "". */
static const char *propose_level(const struct invocation *invocation, const char *rules_name,
                                 struct buffer *out)
{
    char path[PATH_MAX];
    if (!wants_level(invocation) ||
        !text_format(path, sizeof path, "%.*sconfig.json",
                     (int)(path_basename(rules_name) - rules_name), rules_name))
        return "";
    bool exists = lstat(path, &(struct stat){0}) == 0;
    buffer_format(
        out,
        "\n# %s \"level\": \"private\", which hides your home, but for toolchains\n"
        "# and settings, and every token. With \"secrets\": {\"auto\": true} there, the jail\n"
        "# can use well-known tokens without seeing them.\n",
        exists ? "Add to config.json" : "config.json sets");
    return exists ? "" : "{\n  \"level\": \"private\"\n}\n";
}

static int init(const struct invocation *invocation)
{
    struct error err;
    const struct project *project = &invocation->project;
    char name[PATH_MAX];
    char question[PATH_MAX + 128];
    if (access(project_rules_name(project, name), F_OK) == 0)
        return command_status(fail(&err, "%s exists already", name), &err);
    AUTO_BUFFER struct buffer proposal = {0};
    buffer_add_text(
        &proposal, "# Hosts that commands in this project's jail may reach, such as example.test,\n"
                   "# *.example.test, example.test:443 or @github. `deny RULE` refuses one.\n");
    const char *json = propose_level(invocation, name, &proposal);
    const char *beside = *json ? " and the level to config.json" : "";
    propose_remotes(project, &proposal);
    for (size_t i = 0; i < COUNT_OF(ecosystems); i++)
        if (has_marker(project->workspace, ecosystems[i].markers) ||
            has_marker(project->directory, ecosystems[i].markers))
            propose_ecosystem(&proposal, ecosystems[i].name, ecosystems[i].query);
    fwrite(buffer_span(&proposal).data, 1, buffer_length(&proposal), stdout);
    fflush(stdout);
    text_format(question, sizeof question, "Write this to %s%s, and trust it?", name, beside);
    bool written = confirm(question, config_flag(&invocation->config, OPTION_YES), &err) &&
                   project_settings_start(project, buffer_span(&proposal), span_of(json), &err);
    if (written)
        notice("wrote %s%s", name, *json ? ", and \"level\": \"private\" in config.json" : "");
    return command_status(written, &err);
}

const struct command command_init = {
    .name = "init",
    .summary = "propose a network.conf for this project",
    .usage = "Usage: sandy-net init [OPTIONS]\n"
             "\n"
             "Proposes rules for the project's git remotes, and for the package mirrors that\n"
             "your own tools are set to use. Unless you have chosen a level, it also\n"
             "proposes `private`.\n",
    .run = init,
};
