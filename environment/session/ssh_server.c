#include "environment/session/ssh_server.h"

#include "environment/tool.h"
#include "environment/variables.h"
#include "files/entered.h"

#include <string.h>
#include <unistd.h>

/* What sshd gives as the command for the subsystem. Its own server would skip ForceCommand. */
#define SFTP_COMMAND "sandy-net-sftp"

static const char settings_format[] =
    "HostKey %s/host_key\n"
    "AuthorizedKeysFile %s/client_key\n"
    "ForceCommand exec " ENTERED_PROGRAM " " ENTERED_WORD " " SSH_SESSION_STEP " %s\n"
    "Subsystem sftp " SFTP_COMMAND "\n"
    "AuthenticationMethods publickey\n"
    "StrictModes no\n" /* it would reject /tmp */
    "AcceptEnv LANG LC_* COLORTERM\n"
    "PrintMotd no\n"
    "PermitUserRC no\n"
    "LogLevel FATAL\n";

static bool find_among(const char *const *paths, char *path)
{
    for (; *paths; paths++)
        if (access(*paths, X_OK) == 0)
            return text_format(path, PATH_MAX, "%s", *paths);
    return false;
}

static bool find_sshd(char *path)
{
    char found[PATH_MAX];
    return (path_find_program("sshd", found) ||
            find_among(TOOL_WORDS("/usr/sbin/sshd", "/usr/local/sbin/sshd"), found)) &&
           realpath(found, path);
}

static bool add_key(struct session_state *state, const char *variable, const char *name,
                    struct error *err)
{
    const char *key = variables_get(&state->base, span_of(variable));
    bool is_written = session_state_add_file(state, name, span_of(key ? key : ""), err);
    variables_unset(&state->base, span_of(variable));
    return is_written;
}

bool ssh_server_prepare(struct session_state *state, struct strings *words, struct error *err)
{
    char sshd[PATH_MAX];
    if (!find_sshd(sshd))
        return fail(err, "the jail has no sshd; install the OpenSSH server, which need not run");
    if (!session_state_begin(state, err))
        return false;
    AUTO_FREE char *settings =
        text_new(settings_format, state->folder, state->folder, state->folder);
    if (!settings || !strings_add_all(words, TOOL_WORDS(sshd, "-i", "-e", "-f")) ||
        !strings_adopt(words, text_new("%s/sshd_config", state->folder)))
        return fail_memory(err);
    return add_key(state, SSH_HOST_KEY_VARIABLE, "host_key", err) &&
           add_key(state, SSH_CLIENT_KEY_VARIABLE, "client_key", err) &&
           session_state_add_file(state, "sshd_config", span_of(settings), err) &&
           session_state_write(state, err);
}

bool ssh_server_keep_variables(struct strings *base, const struct strings *present)
{
    static const char *const starts[] = {
        "SSH_CLIENT=", "SSH_CONNECTION=", "SSH_TTY=", "SSH_AUTH_SOCK=",
        "TERM=",       "COLORTERM=",      "LANG=",    "LC_"};
    for (size_t i = 0; i < present->count; i++) {
        const char *variable = present->items[i];
        struct span name = variable_name(variable);
        for (size_t s = 0; variable[name.length] && s < COUNT_OF(starts); s++)
            if (text_starts_with(variable, starts[s]) &&
                !variables_set(base, name, variable + name.length + 1))
                return false;
    }
    return true;
}

bool ssh_server_wants_sftp(const char *command, char *path)
{
    if (!command || !span_equals(span_trim(span_of(command)), SFTP_COMMAND))
        return false;
    bool is_found =
        find_among(TOOL_WORDS("/usr/lib/openssh/sftp-server", "/usr/libexec/openssh/sftp-server",
                              "/usr/lib/ssh/sftp-server", "/usr/libexec/ssh/sftp-server"),
                   path) ||
        (find_sshd(path) && path_to_parent(path) && path_append(path, "../libexec/sftp-server") &&
         access(path, X_OK) == 0);
    if (!is_found)
        path[0] = '\0';
    return true;
}
