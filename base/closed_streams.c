#include "base/closed_streams.h"

#include <fcntl.h>
#include <unistd.h>

static bool was_closed[STDERR_FILENO + 1];

bool closed_streams_fill(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if ((was_closed[fd] = fcntl(fd, F_GETFD) < 0) && open("/dev/null", O_RDWR) != fd)
            return false;
    return true;
}

bool closed_streams_has(int fd)
{
    return was_closed[fd];
}
