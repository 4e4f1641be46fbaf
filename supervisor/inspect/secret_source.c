#include "supervisor/inspect/secret_source.h"

#include "base/base64.h"
#include "base/child.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "conf/npmrc.h"
#include "conf/values.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool secret_source_is_given(const struct config *config)
{
    for (enum option_id id = OPTION_SECRET; id <= OPTION_SECRET_COMMAND; id++)
        if (config->settings[id].count)
            return true;
    return false;
}

bool secret_source_names(const struct config *config, struct strings *names, struct error *err)
{
    for (enum option_id id = OPTION_SECRET; id <= OPTION_SECRET_COMMAND; id++) {
        for (size_t i = 0; i < config->settings[id].count; i++) {
            const struct setting *setting = &config->settings[id].items[i];
            char name[256];
            text_format(name, sizeof name, "%.*s", (int)strcspn(setting->value, "="),
                        setting->value);
            if (strings_contain(names, name))
                continue;
            if (id != OPTION_SECRET)
                return fail(err, "%s: %s has no hosts; add --secret %s=HOST", setting->source, name,
                            name);
            if (!strings_add(names, name))
                return fail_memory(err);
        }
    }
    return true;
}

const char *secret_source_setting(const struct setting *setting, const char *name)
{
    return text_starts_with(setting->value, name) && setting->value[strlen(name)] == '='
               ? setting->value + strlen(name) + 1
               : NULL;
}

static const char *strongest(const struct config *config, enum option_id id, const char *name)
{
    const char *found = NULL;
    for (size_t i = config->settings[id].count; !found && i-- > 0;)
        found = secret_source_setting(&config->settings[id].items[i], name);
    return found;
}

static bool read_line(int fd, struct secret_value *value)
{
    ssize_t length;
    do {
        length = read(fd, value->bytes + value->length, sizeof value->bytes - value->length);
        value->length += length > 0 ? (size_t)length : 0;
    } while (length > 0 || (length < 0 && errno == EINTR));
    /* Editors add a byte order mark and white space, neither of which a header can carry. */
    struct span text = {value->bytes, value->length};
    bool is_whole = text.length < sizeof value->bytes;
    text = span_trim(span_from(text, span_starts_nocase(text, "\xef\xbb\xbf") ? 3 : 0));
    if (is_whole) {
        memmove(value->bytes, text.data, text.length);
        value->length = text.length;
    }
    return length == 0;
}

static bool read_file(const struct project *project, const char *given, struct secret_value *value,
                      struct error *err)
{
    char path[PATH_MAX];
    if (!project_absolute_path(project, given, path, err) ||
        !project_check_links(project, path, NULL, err))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return (fd >= 0 && read_line(fd, value)) || fail_errno(err, "cannot read %s", path);
}

/* Not in the workspace, where a workload could have left something for the command to obey. */
static bool read_command(const struct project *project, const char *command,
                         struct secret_value *value, struct error *err)
{
    struct child child;
    if (!child_fork(&child))
        return fail_errno(err, "cannot start its command");
    if (child.pid == 0) {
        if (dup2(child.pipe, STDOUT_FILENO) >= 0 &&
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
            chdir(project->home[0] ? project->home : "/") == 0)
            execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(EXIT_NOT_EXECUTABLE);
    }
    bool is_read = read_line(child.pipe, value);
    return (child_finish(&child) && is_read) || fail(err, "its command failed");
}

static bool read_variable(const struct config *config, const char *name, struct secret_value *value,
                          struct error *err)
{
    const char *text = strongest(config, OPTION_ENV, name);
    if (!text && !(text = getenv(name)))
        return fail(err, "the variable is not set; see also --secret-file and --secret-command");
    value->length = strnlen(text, sizeof value->bytes);
    memcpy(value->bytes, text, value->length);
    return true;
}

/* As for npm, the last line with this key counts. */
static bool read_npmrc(const struct project *project, const char *key, struct secret_value *value,
                       struct error *err)
{
    AUTO_BUFFER struct buffer content = {0};
    AUTO_BUFFER struct buffer decoded = {0};
    struct npmrc_login login;
    struct npmrc_login last = {0};
    if (!npmrc_read(project, &content, err))
        return false;
    for (struct span rest = buffer_span(&content); npmrc_next_login(&rest, &login);)
        if (span_equals(login.key, key))
            last = login;
    if (!last.key.length || (last.is_base64 && !base64_decode(last.value, &decoded)))
        return fail(err, "your .npmrc has no valid value for it");
    struct span text = last.is_base64 ? buffer_span(&decoded) : last.value;
    value->length = SMALLER(text.length, sizeof value->bytes);
    memcpy(value->bytes, text.data, value->length);
    return true;
}

static bool check(const struct secret_value *value, struct error *err)
{
    if (value->length < SECRET_LEAST_BYTES || value->length > SECRET_MOST_BYTES)
        return fail(err, "its value must have %d to %d bytes", SECRET_LEAST_BYTES,
                    SECRET_MOST_BYTES);
    for (size_t i = 0; i < value->length; i++)
        if ((uint8_t)value->bytes[i] < ' ' || value->bytes[i] == 0x7f)
            return fail(err, "its value must be one line, without control characters");
    return true;
}

static bool check_not_in_settings(const struct config *config, const struct secret_value *value,
                                  struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (option_is_kept_from_log(id))
            continue;
        for (size_t i = 0; i < config->settings[id].count; i++) {
            const struct setting *setting = &config->settings[id].items[i];
            if (memmem(setting->value, strlen(setting->value), value->bytes, value->length))
                return fail(err, "its value stands in %s, which would put it in the log%s",
                            setting->source,
                            id == OPTION_SECRET ? "; after the '=' come its hosts" : "");
        }
    }
    return true;
}

bool secret_source_read(const struct config *config, const struct project *project,
                        const char *name, struct secret_value *value, struct error *err)
{
    const char *command = strongest(config, OPTION_SECRET_COMMAND, name);
    const char *file = strongest(config, OPTION_SECRET_FILE, name);
    bool is_read = command && file      ? fail(err, "it has both a file and a command")
                   : command            ? read_command(project, command, value, err)
                   : file               ? read_file(project, file, value, err)
                   : npmrc_is_key(name) ? read_npmrc(project, name, value, err)
                                        : read_variable(config, name, value, err);
    return (is_read && check(value, err) && check_not_in_settings(config, value, err)) ||
           fail_within(err, "the secret %s", name);
}
