#include "files/sweep/awaited_changes.h"

#include "base/path.h"
#include "base/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static struct stat status_of(const struct awaited_changes *awaited, const char *path)
{
    struct stat status;
    return fstatat(awaited->root, path + 1, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status
                                                                               : (struct stat){0};
}

bool awaited_changes_add(struct awaited_changes *awaited, const char *path, struct period period)
{
    /* Before Linux 6.13, a second change within one tick of the clock does not show. */
    for (size_t i = 0; i < awaited->count; i++)
        if (!strcmp(awaited->items[i].path, path)) {
            awaited->items[i].period.until_ms = period.until_ms;
            return true;
        }
    char *copy = awaited->count < MOST_AWAITED ? strdup(path) : NULL;
    if (copy)
        awaited->items[awaited->count++] =
            (struct awaited_change){copy, status_of(awaited, path), period};
    return copy;
}

static void forget(struct awaited_changes *awaited, size_t index)
{
    free(awaited->items[index].path);
    awaited->items[index] = awaited->items[--awaited->count];
}

void awaited_changes_check(struct awaited_changes *awaited)
{
    for (size_t i = awaited->count; i-- > 0;) {
        const struct stat *before = &awaited->items[i].before;
        struct stat now = status_of(awaited, awaited->items[i].path);
        if (now.st_mode &&
            (now.st_ino != before->st_ino || time_is_before(before->st_ctim, now.st_ctim)))
            forget(awaited, i);
    }
}

bool awaited_changes_take_overdue(struct awaited_changes *awaited, int64_t now_ms,
                                  struct period *period)
{
    for (size_t i = 0; i < awaited->count; i++)
        if (awaited->items[i].period.until_ms < now_ms) {
            *period = awaited->items[i].period;
            forget(awaited, i);
            return true;
        }
    return false;
}

bool awaited_changes_overlap(const struct awaited_changes *awaited, struct period period)
{
    for (size_t i = 0; i < awaited->count; i++)
        if (periods_overlap(awaited->items[i].period, period))
            return true;
    return false;
}

bool periods_overlap(struct period a, struct period b)
{
    return a.from_ms <= b.until_ms && b.from_ms <= a.until_ms;
}
