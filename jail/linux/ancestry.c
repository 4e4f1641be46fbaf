#include "jail/linux/ancestry.h"

#include "base/folder.h"
#include "base/list.h"
#include "base/text.h"
#include "jail/linux/lineage.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_GENERATIONS = 1024 /* ids can be reused during a walk, and so form a loop */
};

/* Finds the child of `top` that `pid` is, or lies below. */
static bool find_branch(int processes, unsigned pid, unsigned top, struct process_line *branch)
{
    for (int i = 0; i < MOST_GENERATIONS && pid > 1 && process_line_read(processes, pid, branch);
         i++) {
        if (branch->parent == top)
            return true;
        pid = branch->parent;
    }
    return false;
}

unsigned ancestry_find_call(int processes, unsigned pid)
{
    struct process_line branch;
    return find_branch(processes, pid, 1, &branch) &&
                   text_starts_with(branch.name, CALL_PROCESS_NAME)
               ? (unsigned)strtoul(branch.name + strlen(CALL_PROCESS_NAME), NULL, 10)
               : 0;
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
                         &(struct process_line){0}))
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
