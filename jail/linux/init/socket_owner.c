#include "jail/linux/init/socket_owner.h"

#include "base/folder.h"
#include "jail/linux/init/netlink.h"
#include "jail/linux/lineage.h"

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Keeps a jail with very many descriptors from slowing the proxy down. */
    MOST_LINKS_READ = 4096
};

static void put_end(const union socket_address *end, uint32_t *address, uint16_t *port)
{
    bool v4 = end->any.sa_family == AF_INET;
    memcpy(address, v4 ? (const void *)&end->v4.sin_addr : &end->v6.sin6_addr, v4 ? 4 : 16);
    *port = v4 ? end->v4.sin_port : end->v6.sin6_port;
}

static unsigned find_inode(int diagnostics, const struct client_socket *socket)
{
    struct netlink_batch batch = {0};
    struct inet_diag_req_v2 *request =
        NLMSG_DATA(netlink_add(&batch, SOCK_DIAG_BY_FAMILY, 0, sizeof *request));
    request->sdiag_family = (uint8_t)socket->from.any.sa_family;
    request->sdiag_protocol = (uint8_t)socket->protocol;
    request->id.idiag_cookie[0] = request->id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
    bool swapped = socket->protocol == IPPROTO_UDP; /* as udp_diag has always read them */
    put_end(swapped ? &socket->to : &socket->from, request->id.idiag_src, &request->id.idiag_sport);
    put_end(swapped ? &socket->from : &socket->to, request->id.idiag_dst, &request->id.idiag_dport);

    const struct nlmsghdr *answer = batch.last;
    if (!netlink_commit(&batch, diagnostics) ||
        recv(diagnostics, batch.bytes, sizeof batch.bytes, MSG_DONTWAIT) <= 0 ||
        answer->nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return 0;
    return ((const struct inet_diag_msg *)NLMSG_DATA(answer))->idiag_inode;
}

struct search {
    struct socket_owners *owners;
    char link[32];
    unsigned budget;
};

static void remember(struct socket_owners *owners, unsigned pid, unsigned fd)
{
    size_t kept = 0;
    size_t first = owners->recent_count == COUNT_OF(owners->recent_fds);
    for (size_t i = first; pid == owners->last_pid && i < owners->recent_count; i++)
        if (owners->recent_fds[i] != fd)
            owners->recent_fds[kept++] = owners->recent_fds[i];
    owners->recent_fds[kept] = fd;
    owners->recent_count = kept + 1;
    owners->last_pid = pid;
}

static bool holds(struct search *search, unsigned pid, unsigned fd)
{
    char path[48];
    char link[sizeof search->link];
    text_format(path, sizeof path, "%u/fd/%u", pid, fd);
    ssize_t length = readlinkat(search->owners->processes, path, link, sizeof link);
    search->budget--;
    if (length < 0 || !span_equals((struct span){link, (size_t)length}, search->link))
        return false;
    remember(search->owners, pid, fd);
    return true;
}

/* With a pid of 0, searches every process; otherwise that one's descriptors. */
static bool search_folder(struct search *search, unsigned pid)
{
    char path[32] = ".";
    if (pid)
        text_format(path, sizeof path, "%u/fd", pid);
    AUTO_FOLDER DIR *folder = folder_open(search->owners->processes, path);
    bool found = false;
    for (struct folder_entry entry; !found && search->budget && folder_next(folder, &entry);) {
        uint64_t number;
        if (span_to_number(span_of(entry.name), INT32_MAX, &number))
            found =
                pid ? holds(search, pid, (unsigned)number)
                    : number != search->owners->last_pid && search_folder(search, (unsigned)number);
    }
    return found;
}

/*
 * The next connection usually comes from the same process: on the same number, on the next, or,
 * with several at once, on one that it has not used for longest.
 */
static bool guess(struct search *search)
{
    const struct socket_owners *owners = search->owners;
    unsigned pid = owners->last_pid;
    unsigned newest = owners->recent_fds[owners->recent_count - 1];
    for (size_t i = 0; i < owners->recent_count; i++)
        if (holds(search, pid, owners->recent_fds[i]) ||
            (i == 0 && (holds(search, pid, newest) || holds(search, pid, newest + 1))))
            return true;
    return false;
}

static void describe(const struct socket_owners *owners, unsigned pid, struct process *found)
{
    char path[32];
    text_format(path, sizeof path, "%u/exe", pid);
    ssize_t length = readlinkat(owners->processes, path, found->exe, sizeof found->exe - 1);
    found->exe[LARGER(length, 0)] = '\0';
    found->pid = pid;
    unsigned ancestor = lineage_read(owners->processes, pid, false).ancestor;
    found->ppid = ancestor > 1 ? ancestor : 0;
}

bool socket_owner_find(struct socket_owners *owners, const struct client_socket *socket,
                       struct process *found)
{
    unsigned inode = find_inode(owners->diagnostics, socket);
    if (!inode)
        return false;
    struct search search = {.owners = owners, .budget = MOST_LINKS_READ};
    text_format(search.link, sizeof search.link, "socket:[%u]", inode);

    bool same = owners->last_pid && (guess(&search) || search_folder(&search, owners->last_pid));
    if (!same && !search_folder(&search, 0))
        return false;
    describe(owners, owners->last_pid, found);
    return true;
}
