#include "jail/linux/ancestry.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/list.h"

#include <signal.h>
#include <string.h>

enum {
    MOST_GENERATIONS = 1024 /* ids can be reused during a walk, and so form a loop */
};

struct ancestor {
    unsigned parent;
    unsigned call; /* going by its name */
};

/* The line starts "PID (NAME) STATE PARENT", and the name may hold anything. */
static bool read_ancestor(int processes, unsigned pid, struct ancestor *found)
{
    char line[128];
    text_format(line, sizeof line, "%u/stat", pid);
    AUTO_CLOSE int fd = openat(processes, line, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, line, sizeof line - 1);
    line[LARGER(length, 0)] = '\0';
    const char *name = strchr(line, '(');
    const char *end = strrchr(line, ')');
    if (!name || !end || strlen(end) < sizeof ") S 1")
        return false;
    found->parent = (unsigned)strtoul(end + strlen(") S "), NULL, 10);
    found->call = text_starts_with(++name, CALL_PROCESS_NAME)
                      ? (unsigned)strtoul(name + strlen(CALL_PROCESS_NAME), NULL, 10)
                      : 0;
    return true;
}

/* Finds the child of `top` that `pid` is, or lies below. */
static bool find_branch(int processes, unsigned pid, unsigned top, struct ancestor *branch)
{
    for (int i = 0; i < MOST_GENERATIONS && pid > 1 && read_ancestor(processes, pid, branch); i++) {
        if (branch->parent == top)
            return true;
        pid = branch->parent;
    }
    return false;
}

unsigned ancestry_find_call(int processes, unsigned pid, unsigned init)
{
    struct ancestor branch;
    return find_branch(processes, pid, init, &branch) ? branch.call : 0;
}

/* All are found first, since a parent that ends hides its children for a moment. */
void ancestry_signal_descendants(int number)
{
    AUTO_FOLDER DIR *processes = folder_open(AT_FDCWD, "/proc");
    AUTO_FREE pid_t *found = NULL;
    size_t count = 0;
    for (struct folder_entry entry; folder_next(processes, &entry);) {
        uint64_t pid;
        if (!span_to_number(span_of(entry.name), INT32_MAX, &pid) ||
            !find_branch(dirfd(processes), (unsigned)pid, (unsigned)getpid(),
                         &(struct ancestor){0}))
            continue;
        pid_t *grown = array_grow(found, count, sizeof *found);
        if (grown)
            (found = grown)[count++] = (pid_t)pid;
        else
            kill((pid_t)pid, number);
    }
    for (size_t i = 0; i < count; i++)
        kill(found[i], number);
}
