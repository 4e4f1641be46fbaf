#include "jail/linux/init/held_mounts.h"

#include "base/fd.h"
#include "files/held_mount.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>

static int mount_copy(int store, const struct held_mount *request)
{
    AUTO_CLOSE int copy = mount_clone_path(store, request->source, MOUNT_WRITABLE);
    AUTO_CLOSE int target = copy < 0 ? -1 : mount_open(AT_FDCWD, request->target);
    return mount_attach(copy, target) ? 0 : errno;
}

void held_mounts_answer(struct held_mounts *mounts)
{
    struct held_mount request;
    AUTO_CLOSE int unwanted = -1;
    if (!fd_receive_packet(mounts->socket, &request, sizeof request, &unwanted) ||
        !fd_send_packet(mounts->socket, &(int){mount_copy(mounts->store, &request)}, sizeof(int),
                        -1))
        fd_close(&mounts->socket);
}
