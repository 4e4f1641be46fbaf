#include "jail/linux/init/socket_privilege.h"

#include "base/exit_status.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool set_effective(uint32_t more)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{
        .effective = 1U << CAP_SYS_PTRACE | more,
        .permitted = 1U << CAP_SYS_PTRACE | 1U << CAP_NET_ADMIN,
    }};
    return syscall(SYS_capset, &header, sets) == 0;
}

bool socket_privilege_reduce(void)
{
    return set_effective(0);
}

int socket_privilege_ioctl(int socket, unsigned long request)
{
    int fd = set_effective(1U << CAP_NET_ADMIN) ? ioctl(socket, request) : -1;
    if (!socket_privilege_reduce())
        _exit(EXIT_REFUSED);
    return fd;
}
