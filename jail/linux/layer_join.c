/*
 * A user has all capabilities in the user namespaces that they made. So a child can enter the
 * other jail's namespaces and copy the mount, and that jail need not answer, or even be awake.
 * No workload can do the same: it has no such capability, and sees no other jail's processes.
 */
#include "jail/linux/layer_join.h"

#include "jail/linux/init/mount_api.h"
#include "jail/probe_report.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct joining {
    struct layer_mark mark;
    const char *path;
    int socket;
};

static int open_if_marked(const struct joining *joining)
{
    AUTO_CLOSE int top = mount_open(AT_FDCWD, joining->path);
    struct stat status;
    return top >= 0 && fstat(top, &status) == 0 &&
                   layer_mark_of_folder(&status) == joining->mark.top
               ? fd_take(&top)
               : -1;
}

/*
 * Another mount may cover it. That is taken off in a copy of the namespace, not in the jail's. With
 * --allow-namespaces the jail's mounts are shared, so the copy must first be cut off from them.
 */
static int open_overlay(const struct joining *joining)
{
    int top = open_if_marked(joining);
    return top >= 0 || unshare(CLONE_NEWNS) < 0 ||
                   mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
                   umount2(joining->path, MNT_DETACH | UMOUNT_NOFOLLOW) < 0
               ? top
               : open_if_marked(joining);
}

static bool send_copy(const void *context, struct error *err)
{
    const struct joining *joining = context;
    uid_t user = geteuid();
    gid_t group = getegid();
    AUTO_CLOSE int holder = (int)syscall(SYS_pidfd_open, joining->mark.holder, 0);
    if (holder < 0 || setns(holder, CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return fail_errno(err, "cannot reach the jail that is using it");
    if (geteuid() != user || getegid() != group)
        return fail(err, "a jail of another user or primary group is using it");
    AUTO_CLOSE int top = open_overlay(joining);
    if (top < 0)
        return fail(err, "the jail that is using it does not have it at %s", joining->path);
    AUTO_CLOSE int mount = mount_clone_alone(top);
    AUTO_CLOSE int system = mount < 0 ? -1 : mount_open_context(top);
    return (system >= 0 && fd_send_packet(joining->socket, "", 1, mount) &&
            fd_send_packet(joining->socket, "", 1, system)) ||
           fail_errno(err, "cannot copy the running jail's mount");
}

static bool receive(int socket, int *fd)
{
    return fd_receive_packet(socket, &(char){0}, 1, fd) && *fd >= 0;
}

bool layer_join(struct layer_mark mark, const char *path, struct layer_ticket *ticket,
                struct error *err)
{
    struct stat beneath;
    int ends[2];
    if (stat(path, &beneath) < 0)
        return fail_errno(err, "cannot examine %s", path);
    if (mark.holder <= 0)
        return fail(err, "a jail in another container is using it");
    if (mark.beneath != layer_mark_of_folder(&beneath))
        return fail(err, "a jail with another home folder is using it");
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return fail_errno(err, "cannot make a socket");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    if (!probe_in_child(send_copy, &(struct joining){mark, path, theirs}, err))
        return false;
    if (receive(ours, &ticket->mount) && receive(ours, &ticket->context) &&
        mount_forget_names(ticket->context)) /* now, while another layer can still be taken */
        return true;
    fd_close(&ticket->context);
    fd_close(&ticket->mount);
    return fail_errno(err, "cannot take over the running jail's mount");
}
