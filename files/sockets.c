#include "files/sockets.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "files/view_links.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_channel(const char *path, char *real)
{
    struct stat status;
    return checked_realpath(path, real) && checked_stat(real, &status) == 0 &&
           (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool belongs_to_daemon(const char *path)
{
    static const char *const daemons[] = {"docker", "podman", "containerd", "daemon-socket"};
    for (size_t i = 0; i < COUNT_OF(daemons); i++)
        if (strstr(path, daemons[i]))
            return true;
    return false;
}

static bool grant(struct file_plan *files, const char *path, struct error *err)
{
    char real[PATH_MAX];
    if (!project_check_links(files->project, path, &files->trees, err))
        return false;
    if (!is_channel(path, real))
        return fail(err, "%s is not a Unix socket or a FIFO", path);
    if (belongs_to_daemon(real) &&
        !file_plan_add_notice(files,
                              text_new("warning: the daemon behind %s acts outside the jail, so "
                                       "this is a way round the proxy and the file rules",
                                       path),
                              err))
        return false;
    struct view_entry entry = {VIEW_READ, path, .rank = RANK_USER, .is_granted = true};
    return strings_add(&files->granted_sockets, path) ? view_put_resolved(&files->view, entry, err)
                                                      : fail_memory(err);
}

bool sockets_grant(struct file_plan *files, const struct file_inputs *inputs,
                   const struct strings *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!grant(files, paths->items[i], err))
            return fail_within(err, "--unix-socket");
    if (!config_flag(inputs->config, OPTION_SSH_AGENT))
        return true;
    const char *agent = file_inputs_variable(inputs, "SSH_AUTH_SOCK");
    if (!agent || agent[0] != '/')
        return fail(err, "--ssh-agent: SSH_AUTH_SOCK names no agent");
    return grant(files, agent, err) || fail_within(err, "--ssh-agent");
}

static bool mask(struct file_plan *files, const char *path, struct error *err)
{
    char real[PATH_MAX];
    if (!is_channel(path, real))
        return true;
    const struct view_entry *holder = view_at(&files->view, real);
    if (holder->is_granted || !view_shows_host(holder))
        return true;
    return view_put(&files->view, (struct view_entry){VIEW_HIDE, real, .rank = RANK_USER}, err);
}

bool sockets_mask(struct file_plan *files, bool kernel_guards_sockets, struct error *err)
{
    const struct strings *met = &files->protection.channels;
    for (size_t i = 0; i < met->count; i++)
        if (!mask(files, met->items[i], err))
            return false;
    if (kernel_guards_sockets)
        return true;

    AUTO_BUFFER struct buffer table = {.limit = 64 << 20};
    if (!file_read(AT_FDCWD, "/proc/net/unix", &table))
        return fail_errno(err, "cannot list the host's Unix sockets");
    struct span line;
    for (struct span rest = buffer_span(&table); span_next_word(&rest, "\n", &line);) {
        char path[PATH_MAX];
        size_t slash = span_find(line, "/");
        if (slash && slash < line.length && line.data[slash - 1] == ' ' &&
            text_format(path, sizeof path, "%.*s", (int)(line.length - slash), line.data + slash) &&
            !mask(files, path, err))
            return false;
    }
    return true;
}
