#include "base/system.h"

#include <errno.h>

/* The system's libraries are no files there, and no image could run them. */
bool system_own_libraries(struct strings *paths)
{
    (void)paths;
    errno = ENOTSUP;
    return false;
}
