#include "environment/list_file.h"

#include "base/fd.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

bool list_file_read(int folder, const char *name, struct strings *list)
{
    AUTO_BUFFER struct buffer content = {.limit = LIST_FILE_MOST_BYTES};
    if (!file_read(folder, name, &content))
        return false;
    struct span rest = buffer_span(&content);
    errno = EINVAL;
    if (rest.length && rest.data[rest.length - 1])
        return false;
    for (; rest.length; rest = span_from(rest, strlen(rest.data) + 1))
        if (!strings_add(list, rest.data))
            return false;
    return true;
}

bool list_file_write(int folder, const char *name, const struct strings *list)
{
    char temporary[PATH_MAX];
    uint32_t number = 0;
    AUTO_BUFFER struct buffer content = {.limit = LIST_FILE_MOST_BYTES};
    for (size_t i = 0; i < list->count; i++)
        buffer_add(&content, list->items[i], strlen(list->items[i]) + 1);
    errno = EFBIG;
    /* Not the process id, which other jails with the same home have too. */
    if (content.failed || getentropy(&number, sizeof number) < 0 ||
        !text_format(temporary, sizeof temporary, "%s.%x", name, number))
        return false;
    if (file_create(folder, temporary, 0600, buffer_span(&content)) &&
        renameat(folder, temporary, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, temporary, 0);
    errno = cause;
    return false;
}
