#include "jail/linux/notify/mount_table.h"

#include <sys/sysmacros.h>

static bool take_number(struct span *line, uint64_t *number)
{
    struct span word;
    return span_next_word(line, " :", &word) && span_to_number(word, UINT64_MAX, number);
}

/* White space and the backslash are written as a backslash and three octal digits. */
static bool take_path(struct span *line, char *path)
{
    struct span word;
    size_t length = 0;
    if (!span_next_word(line, " ", &word))
        return false;
    for (size_t at = 0; at < word.length; length++) {
        const char *next = word.data + at;
        bool is_escaped = *next == '\\' && at + 3 < word.length;
        if (length == PATH_MAX - 1)
            return false;
        path[length] =
            (char)(is_escaped ? (next[1] & 7) << 6 | (next[2] & 7) << 3 | (next[3] & 7) : *next);
        at += is_escaped ? 4 : 1;
    }
    path[length] = '\0';
    return true;
}

static bool parse_row(struct span line, struct mount_row *row)
{
    uint64_t major;
    uint64_t minor;
    if (!take_number(&line, &row->id) || !take_number(&line, &row->parent) ||
        !take_number(&line, &major) || !take_number(&line, &minor))
        return false;
    row->device = makedev((unsigned)major, (unsigned)minor);
    return take_path(&line, row->root) && take_path(&line, row->point);
}

bool mount_table_next(struct span *rest, struct mount_row *row)
{
    for (struct span line; span_next_word(rest, "\n", &line);)
        if (parse_row(line, row))
            return true;
    return false;
}

bool mount_table_find(struct span table, uint64_t id, struct mount_row *row)
{
    while (mount_table_next(&table, row))
        if (row->id == id)
            return true;
    return false;
}
