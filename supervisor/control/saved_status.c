#include "supervisor/control/saved_status.h"

#include "base/fd.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

static bool locate(const struct project *project, const char *name, char path[PATH_MAX])
{
    return text_format(path, PATH_MAX, "%s/jails/.%s", project->state, name);
}

int saved_status_create(const struct project *project, const char *name)
{
    char path[PATH_MAX];
    AUTO_CLOSE int fd = locate(project, name, path)
                            ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                            : -1;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd_take(&fd);
    /* A jail of this name may still be ending, and holds the lock of its own file. */
    fd_close(&fd);
    if (errno == EWOULDBLOCK && unlink(path) == 0)
        return saved_status_create(project, name);
    return -1;
}

/* The reader stops at the object's end, so what a longer one has left there does no harm. */
void saved_status_write(int fd, json_t *status)
{
    json_auto_t *timed =
        json_pack("{s:I,s:O}", "at", (json_int_t)time_monotonic_ms(), "status", status);
    AUTO_FREE char *text = fd < 0 ? NULL : json_dumps(timed, JSON_COMPACT);
    if (text)
        (void)!pwrite(fd, text, strlen(text), 0); /* then `ps` shows less of a suspended jail */
}

json_t *saved_status_read(const struct project *project, const char *name)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer text = {0};
    AUTO_CLOSE int fd = locate(project, name, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || flock(fd, LOCK_SH | LOCK_NB) == 0 || !fd_read_all(fd, &text))
        return NULL;
    json_auto_t *timed =
        json_loadb(buffer_span(&text).data, buffer_length(&text), JSON_DISABLE_EOF_CHECK, NULL);
    json_int_t at;
    json_t *status;
    if (json_unpack(timed, "{s:I,s:o}", "at", &at, "status", &status) < 0)
        return NULL;
    json_t *uptime = json_object_get(status, "uptime");
    json_integer_set(uptime, json_integer_value(uptime) + (time_monotonic_ms() - at) / 1000);
    return json_incref(status);
}

void saved_status_remove(int jails_folder, const char *name)
{
    char hidden[NAME_MAX + 1];
    if (text_format(hidden, sizeof hidden, ".%s", name))
        unlinkat(jails_folder, hidden, 0);
}
