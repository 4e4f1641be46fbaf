/* A list of strings as a file, each ending in NUL. Failure leaves errno set. */
#pragma once

#include "base/list.h"

enum {
    LIST_FILE_MOST_BYTES = 16 << 20
};

/* `name` may be an absolute path, with any `folder`. Adds to the list. */
MUST_USE bool list_file_read(int folder, const char *name, struct strings *list);

/* A reader sees the old file or the new one. It is not synced, since it can be made again. */
MUST_USE bool list_file_write(int folder, const char *name, const struct strings *list);
