#include "files/folder_cache/check.h"

#include "base/fd.h"
#include "base/thread.h"

#include <stdatomic.h>

enum {
    MOST_THREADS = 4,
    BYTES_FOR_A_THREAD = 12 << 10, /* about 400 folders */
    PARTS_FOR_A_THREAD = 8,        /* so that a thread on a busy core holds up little */
};

struct check {
    struct folder_record *top;
    int tree;
    dev_t device;
    size_t part_size;
    atomic_size_t taken;
};

/* It takes in the records that start between these. */
struct part {
    const char *from, *until;
    dev_t device;
};

/* By descriptor, so that no symlink is followed that has taken the place of a folder. */
static void check_folder(const struct part *part, struct folder_record *record, int parent,
                         const char *name)
{
    struct folder_record *inner = folder_record_first(record);
    struct folder_record *end = folder_record_limit(record);
    struct stat status;
    AUTO_CLOSE int dir =
        inner < end ? openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if ((dir < 0 ? fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) : fstat(dir, &status)) < 0 ||
        status.st_dev != part->device)
        return;
    if ((char *)record >= part->from)
        record->is_unchanged = folder_record_matches(record, &status);
    for (; dir >= 0 && inner < end && (char *)inner < part->until;
         inner = folder_record_next(inner))
        if ((char *)folder_record_next(inner) > part->from)
            check_folder(part, inner, dir, inner->name);
}

static void *check_parts(void *argument)
{
    struct check *check = argument;
    const char *start = (char *)check->top;
    const size_t size = check->top->size;
    for (size_t from; (from = atomic_fetch_add(&check->taken, check->part_size)) < size;) {
        struct part part = {start + from, start + SMALLER(from + check->part_size, size),
                            check->device};
        check_folder(&part, check->top, check->tree, ".");
    }
    return NULL;
}

static bool pass_changes_up(struct folder_record *record)
{
    for (struct folder_record *inner = folder_record_first(record);
         inner < folder_record_limit(record); inner = folder_record_next(inner))
        if (!pass_changes_up(inner))
            record->is_unchanged = false;
    return record->is_unchanged;
}

static size_t count_threads(size_t bytes)
{
    size_t wanted = SMALLER(bytes / BYTES_FOR_A_THREAD, (size_t)MOST_THREADS);
    long cores = wanted > 1 ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
    return cores > 1 ? SMALLER(wanted, (size_t)cores) : 1;
}

void folder_check_all(struct folder_record *top, int tree, dev_t device)
{
    size_t count = count_threads(top->size);
    size_t parts = count > 1 ? count * PARTS_FOR_A_THREAD : 1;
    struct check check = {top, tree, device, top->size / parts + 1, 0};
    pthread_t threads[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < count && thread_start(&threads[started], check_parts, &check))
        started++;
    if (started)
        system_move_to_other_processor(0);
    check_parts(&check);
    while (started)
        pthread_join(threads[--started], NULL);
    pass_changes_up(top);
}
