#include "jail/linux/notify/namespace_calls.h"

#include "jail/linux/init/nested_mounts.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

/* Programs try such a call to see what they may do, so it is no denial for --fail-on-deny. */
static void refuse(struct namespace_calls *calls, int listener,
                   const struct seccomp_notif *notification)
{
    bool is_unshare = notification->data.nr == SYS_unshare;
    if (!calls->has_logged[is_unshare]) {
        struct process who;
        thread_identify((pid_t)notification->pid, &who, &(mode_t){0});
        recorder_add(&calls->violations->log,
                     &(struct event){.kind = EVENT_SYSCALL,
                                     .verdict = VERDICT_ERROR,
                                     .op = is_unshare ? "unshare" : "clone",
                                     .reason = "namespace",
                                     .detail = "a program's own sandbox needs a user namespace",
                                     .fix = "--allow-namespaces",
                                     .pid = who.pid,
                                     .exe = who.exe});
    }
    calls->has_logged[is_unshare] = true;
    notified_call_answer(listener, notification->id, -EPERM);
}

/* Without the grant, the jail's filter refuses these before they get here. */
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
    if (number == SYS_mount || number == SYS_umount2 || number == SYS_pivot_root) {
        answer_mount(calls, listener, notification);
    } else if ((number != SYS_clone && number != SYS_unshare) || !(flags & CLONE_NEWUSER)) {
        return false;
    } else if (calls->violations->files->allows_namespaces) {
        calls->init->has_namespaces = true;
        calls->init->has_shared_descriptors |= number == SYS_clone && flags & CLONE_FILES;
        notified_call_continue(listener, notification->id);
    } else {
        refuse(calls, listener, notification);
    }
    return true;
}
