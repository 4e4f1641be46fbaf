#include "jail/linux/init/layer_contexts.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>

int layer_contexts_ask(int socket, const char *path)
{
    char request[PATH_MAX] = "";
    int error;
    int context;
    text_format(request, sizeof request, "%s", path);
    if (!fd_send_packet(socket, request, sizeof request, -1) ||
        !fd_receive_packet(socket, &error, sizeof error, &context))
        return -1;
    errno = error;
    return context;
}

void layer_contexts_answer(int *socket)
{
    char path[PATH_MAX];
    AUTO_CLOSE int unwanted = -1;
    if (!fd_receive_packet(*socket, path, sizeof path, &unwanted)) {
        fd_hang_up(socket);
        return;
    }
    path[sizeof path - 1] = '\0';
    AUTO_CLOSE int top = mount_open(AT_FDCWD, path);
    AUTO_CLOSE int context = top < 0 ? -1 : mount_open_context(top);
    if (!fd_send_packet(*socket, &(int){errno}, sizeof(int), context))
        fd_hang_up(socket);
}
