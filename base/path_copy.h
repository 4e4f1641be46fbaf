/* For code that runs for each file, where text_format with "%s" would take too long. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Cuts the path to fit, and returns false if it had to. */
static inline bool path_copy(char *out, size_t size, const char *path)
{
    size_t length = strnlen(path, size - 1);
    memcpy(out, path, length);
    out[length] = '\0';
    return !path[length];
}
