#include "proxy/dial/ticket_cache.h"

#include "base/fd.h"
#include "base/file_broker.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int copy = -1;
static struct stat original;

/* DIR:PATH is a folder of caches, and DIR::PATH is one of those. */
static const char *path_in(const char *name)
{
    static const char *const prefixes[] = {"/", "FILE:/", "DIR:/", "DIR::/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return strchr(name, '/');
    return NULL;
}

/* A new copy gets the number of the old one, whose name another thread may be using. */
static bool refresh(const char *path)
{
    struct stat status;
    struct file_reply reply;
    if (stat(path, &status) < 0)
        return false;
    if (copy >= 0 && status.st_ino == original.st_ino &&
        !memcmp(&status.st_ctim, &original.st_ctim, sizeof status.st_ctim))
        return true;
    if (!file_broker_ask(FILE_REQUEST_OPEN, path, &reply, NULL))
        return false;
    AUTO_CLOSE int fresh = reply.fd;
    if (copy < 0)
        copy = fd_take(&fresh);
    else if (dup2(fresh, copy) < 0)
        return false;
    original = status;
    return true;
}

bool ticket_cache_find_copy(const char *name, char copy_name[TICKET_CACHE_NAME_SIZE])
{
    const char *path = path_in(name);
    AUTO_CLOSE int direct = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (!path || direct >= 0 || errno != EACCES)
        return false;
    pthread_mutex_lock(&lock);
    bool has_copy = refresh(path) &&
                    text_format(copy_name, TICKET_CACHE_NAME_SIZE, "FILE:/proc/self/fd/%d", copy);
    pthread_mutex_unlock(&lock);
    return has_copy;
}
