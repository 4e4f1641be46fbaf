#include "jail/linux/notify/namespace_calls.h"

#include "jail/linux/init/nested_mounts.h"
#include "jail/linux/notify/call_refusals.h"

#include <sched.h>
#include <sys/syscall.h>

/* Without the grant, these have been refused by now. */
static void answer_mount(const struct namespace_calls *calls, int listener,
                         const struct seccomp_notif *notification)
{
    /* Like a new symlink, a mount can redirect a call that is under way. */
    authorship_add_doubt(calls->violations->authorship);
    if (notification->data.nr == SYS_mount && nested_mounts_needs_init(notification->data.args[3]))
        socket_forward_to_init(calls->init, listener, notification);
    else
        notified_call_continue(listener, notification->id);
}

bool namespace_calls_answer(struct namespace_calls *calls, int listener,
                            const struct seccomp_notif *notification)
{
    int number = notification->data.nr;
    uint64_t flags = notification->data.args[0];
    if (call_refusals_answer(calls->violations, listener, notification))
        return true;
    if (number == SYS_mount || number == SYS_umount2 || number == SYS_pivot_root) {
        answer_mount(calls, listener, notification);
    } else if (number == SYS_chroot || number == SYS_setns) {
        notified_call_continue(listener, notification->id);
    } else if ((number != SYS_clone && number != SYS_unshare) || !(flags & CLONE_NEWUSER)) {
        return false;
    } else if (calls->violations->files->allows_namespaces) {
        calls->init->has_namespaces = true;
        calls->init->has_shared_descriptors |= number == SYS_clone && flags & CLONE_FILES;
        notified_call_continue(listener, notification->id);
    } else {
        call_refusals_refuse_namespace(calls->violations, listener, notification);
    }
    return true;
}
