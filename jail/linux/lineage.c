#include "jail/linux/lineage.h"

#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FORKED_WITHOUT_EXEC = 0x40, /* PF_FORKNOEXEC, which ps shows as flag 1 */
    MOST_GENERATIONS = 64,
    PARENT_FIELD = 1, /* counted from the state, which follows the name */
    FLAGS_FIELD = 6,
};

bool process_line_read(int processes, unsigned pid, struct process_line *line)
{
    char path[32];
    char text[256];
    text_format(path, sizeof path, "%s%u/stat", processes == AT_FDCWD ? "/proc/" : "", pid);
    AUTO_CLOSE int fd = openat(processes, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    text[LARGER(length, 0)] = '\0';
    const char *after_name = strrchr(text, ')');
    struct span rest = span_of(after_name ? after_name + 1 : "");
    struct span word;
    uint64_t numbers[FLAGS_FIELD + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!span_next_word(&rest, " ", &word) || ((i == PARENT_FIELD || i == FLAGS_FIELD) &&
                                                   !span_to_number(word, UINT32_MAX, &numbers[i])))
            return false;
    const char *name = text + strcspn(text, "(") + 1;
    text_format(line->name, sizeof line->name, "%.*s", (int)(after_name - name), name);
    line->parent = (unsigned)numbers[PARENT_FIELD];
    line->has_own_program = !(numbers[FLAGS_FIELD] & FORKED_WITHOUT_EXEC);
    return true;
}

struct lineage lineage_read(int processes, unsigned pid, bool always_needs_ancestor)
{
    struct process_line line = {0};
    bool is_read = process_line_read(processes, pid, &line);
    struct lineage lineage = {.has_own_program = line.has_own_program};
    if (lineage.has_own_program && !always_needs_ancestor)
        return lineage;
    for (int i = 0; is_read && !lineage.ancestor && line.parent && i < MOST_GENERATIONS; i++) {
        pid = line.parent;
        is_read = process_line_read(processes, pid, &line);
        lineage.ancestor = is_read && line.has_own_program ? pid : 0;
    }
    return lineage;
}
