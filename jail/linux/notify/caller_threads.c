#include "jail/linux/notify/caller_threads.h"

#include "base/fd.h"
#include "base/text.h"

#include <limits.h>
#include <sys/stat.h>

enum {
    BUSY_CALLS = 8,
    LINKS_WITH_ONE_THREAD = 3, /* task/ has two, and one more for each thread */
};

/* The descriptors stand for the thread itself, so they fail if its id goes to another. */
static struct {
    pid_t thread;
    uint64_t calls;
    int directory, tasks;
} last = {.directory = -1, .tasks = -1};

static const char *name_entry(pid_t thread, const char *name, char path[32])
{
    text_format(path, 32, "/proc/%d/%s", thread, name);
    return path;
}

void caller_threads_close(void)
{
    fd_close(&last.directory);
    fd_close(&last.tasks);
    last.calls = 0;
}

void caller_threads_hear(pid_t thread)
{
    char path[32];
    if (thread != last.thread)
        caller_threads_close();
    last.thread = thread;
    if (++last.calls != BUSY_CALLS)
        return;
    last.directory = open(name_entry(thread, "cwd", path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    last.tasks = open(name_entry(thread, "task", path), O_PATH | O_CLOEXEC);
}

bool caller_threads_read_directory(pid_t thread, char *path)
{
    char link[32];
    ssize_t length = thread == last.thread && last.directory >= 0
                         ? readlinkat(last.directory, "", path, PATH_MAX - 1)
                         : -1;
    if (length < 0)
        length = readlink(name_entry(thread, "cwd", link), path, PATH_MAX - 1);
    path[LARGER(length, 0)] = '\0';
    return length > 0;
}

bool caller_threads_has_others(pid_t thread)
{
    char path[32];
    struct stat status;
    bool is_known = (thread == last.thread && last.tasks >= 0 && fstat(last.tasks, &status) == 0 &&
                     status.st_nlink >= LINKS_WITH_ONE_THREAD) ||
                    stat(name_entry(thread, "task", path), &status) == 0;
    return !is_known || status.st_nlink != LINKS_WITH_ONE_THREAD;
}
