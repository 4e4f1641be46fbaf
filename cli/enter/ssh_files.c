#include "cli/enter/ssh_files.h"

#include "base/atomic_file.h"
#include "base/child.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "environment/session/ssh_server.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>

#define HOST_KEY "ssh_host_key"
#define CLIENT_KEY "ssh_client_key"
#define KNOWN_HOSTS "ssh_known_hosts"
#define CONNECT "ssh_connect"

static bool locate(const struct entry *entry, const char *name, char *path, struct error *err)
{
    return path_join(path, entry->folder, name) ||
           fail(err, "the path of the state folder is too long");
}

static bool read_file(const struct entry *entry, const char *name, struct buffer *content,
                      struct error *err)
{
    char path[PATH_MAX];
    return locate(entry, name, path, err) &&
           (file_read(AT_FDCWD, path, content) || fail_errno(err, "cannot read %s", path));
}

static bool write_file(const struct entry *entry, const char *name, mode_t mode,
                       const struct buffer *content, struct error *err)
{
    char path[PATH_MAX];
    return locate(entry, name, path, err) && (!content->failed || fail_memory(err)) &&
           (atomic_file_write_path(path, mode, buffer_span(content)) ||
            fail_errno(err, "cannot write %s", path));
}

/* The user's PATH may lead into the project, so the system's own program comes first. */
static bool make_key(const struct entry *entry, const char *name, struct error *err)
{
    char path[PATH_MAX];
    struct child child;
    if (!locate(entry, name, path, err))
        return false;
    if (access(path, F_OK) == 0)
        return true;
    if (!child_fork(&child))
        return fail_errno(err, "cannot start ssh-keygen");
    if (child.pid == 0) {
        execlp(access("/usr/bin/ssh-keygen", X_OK) ? "ssh-keygen" : "/usr/bin/ssh-keygen",
               "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "sandy-net", "-f", path, NULL);
        _exit(EXIT_NOT_FOUND);
    }
    return child_finish(&child) || fail(err, "ssh-keygen has failed; is OpenSSH installed?");
}

static bool write_known_hosts(const struct entry *entry, struct error *err)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_text(&line, "sandy-net ");
    return read_file(entry, HOST_KEY ".pub", &line, err) &&
           write_file(entry, KNOWN_HOSTS, 0600, &line, err);
}

static void add_quoted(struct buffer *script, const char *before, const char *word)
{
    size_t size = 4 * strlen(word) + 3;
    AUTO_FREE char *quoted = malloc(size);
    script->failed |= !quoted;
    if (quoted)
        buffer_format(script, "%s%s", before, text_shell_quote(quoted, size, word));
}

static void add_options(struct buffer *script, const struct config *typed)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        for (size_t i = 0; id != OPTION_YES && i < typed->settings[id].count; i++) {
            buffer_format(script, " --%s", option_table[id].name);
            if (option_table[id].shape != SHAPE_FLAG)
                add_quoted(script, "=", typed->settings[id].items[i].value);
        }
    }
}

/* A script, since editors differ in how they split a ProxyCommand, and may have another PATH. */
static bool write_script(const struct entry *entry, struct error *err)
{
    static const char *const kept[] = {"PATH", "USER", "SANDY_HOME", "XDG_DATA_HOME"};
    const struct invocation *typed = entry->typed;
    char program[PATH_MAX];
    AUTO_BUFFER struct buffer script = {0};
    if (!system_own_path(program))
        return fail_errno(err, "cannot find sandy-net's own file");
    buffer_add_text(&script, "#!/bin/sh");
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *value = getenv(kept[i]);
        if (!value)
            continue;
        buffer_format(&script, "\nexport %s", kept[i]);
        add_quoted(&script, "=", value);
    }
    add_quoted(&script, "\ncd ", typed->project.directory);
    add_quoted(&script, " &&\nexec ", program);
    buffer_add_text(&script, " ssh-config --stdio");
    add_options(&script, &typed->given);
    if (typed->operand_count)
        add_quoted(&script, " ", typed->rest[0]);
    buffer_add_text(&script, "\n");
    return write_file(entry, CONNECT, 0700, &script, err);
}

static void print_path(const char *key, const struct entry *entry, const char *name)
{
    bool needs_quotes = strpbrk(entry->folder, " \t#'&()*;<>?[]|~");
    printf("    %s %s", key, needs_quotes ? "\"" : "");
    for (const char *at = entry->folder; *at; at++)
        printf(*at == '%' ? "%%%%" : "%c", *at);
    printf("/%s%s\n", name, needs_quotes ? "\"" : "");
}

/* The server is the jail, so it gets nothing that the user's other hosts may be trusted with. */
static void print_block(const struct entry *entry, const char *user)
{
    printf("Host sandy-%s\n    User %s\n", entry->name, user);
    print_path("ProxyCommand", entry, CONNECT);
    print_path("IdentityFile", entry, CLIENT_KEY);
    print_path("UserKnownHostsFile", entry, KNOWN_HOSTS);
    printf("    HostKeyAlias sandy-net\n"
           "    StrictHostKeyChecking yes\n"
           "    UpdateHostKeys no\n"
           "    IdentitiesOnly yes\n"
           "    IdentityAgent none\n"
           "    PreferredAuthentications publickey\n"
           "    ForwardAgent no\n"
           "    ForwardX11 no\n");
}

bool ssh_files_write(const struct entry *entry, struct error *err)
{
    const struct project *project = &entry->run.project;
    const struct passwd *user = getpwuid(getuid());
    if (!user)
        return fail(err, "sshd needs an account, and the user %u has none", getuid());
    AUTO_FREE char *name = text_new("%s", user->pw_name);
    if (strpbrk(entry->folder, "\"$\\`\r\n"))
        return fail(err, "ssh's configuration cannot spell %s; set another SANDY_HOME",
                    entry->folder);
    if (!(name || fail_memory(err)) ||
        !project_make_state_folder(project, project->workspace, err) ||
        !path_make_folders(entry->folder, 0700, err) || !make_key(entry, HOST_KEY, err) ||
        !make_key(entry, CLIENT_KEY, err) || !write_known_hosts(entry, err) ||
        !write_script(entry, err))
        return false;
    print_block(entry, name);
    return command_flush_output(err);
}

static bool add_key(const struct entry *entry, const char *variable, const char *name,
                    struct strings *variables, struct error *err)
{
    AUTO_BUFFER struct buffer key = {0};
    if (!read_file(entry, name, &key, err))
        return fail_advising(err, "Run `sandy-net ssh-config` again.");
    return strings_adopt(variables, text_new("%s=%.*s", variable, (int)buffer_length(&key),
                                             buffer_span(&key).data)) ||
           fail_memory(err);
}

bool ssh_files_read_keys(const struct entry *entry, struct strings *variables, struct error *err)
{
    return add_key(entry, SSH_HOST_KEY_VARIABLE, HOST_KEY, variables, err) &&
           add_key(entry, SSH_CLIENT_KEY_VARIABLE, CLIENT_KEY ".pub", variables, err);
}
