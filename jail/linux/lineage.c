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

static bool read_process(int processes, unsigned pid, unsigned *parent, bool *has_own_program)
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
    *parent = (unsigned)numbers[PARENT_FIELD];
    *has_own_program = !(numbers[FLAGS_FIELD] & FORKED_WITHOUT_EXEC);
    return true;
}

struct lineage lineage_read(int processes, unsigned pid, bool always_needs_ancestor)
{
    struct lineage lineage = {0};
    unsigned next;
    if (!read_process(processes, pid, &next, &lineage.has_own_program) ||
        (lineage.has_own_program && !always_needs_ancestor))
        return lineage;
    bool is_found = false;
    for (int i = 0; !is_found && next && i < MOST_GENERATIONS; i++) {
        pid = next;
        if (!read_process(processes, pid, &next, &is_found))
            break;
    }
    lineage.ancestor = is_found ? pid : 0;
    return lineage;
}
