#include "jail/linux/init/socket_owner.h"

#include "base/folder.h"
#include "jail/linux/init/netlink.h"

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Keeps a jail with very many descriptors from slowing the proxy down. */
    MOST_LINKS_READ = 4096, /* for each socket */
    NEARBY = 64,
};

static void put_end(const union socket_address *end, uint32_t *address, uint16_t *port)
{
    bool v4 = end->any.sa_family == AF_INET;
    memcpy(address, v4 ? (const void *)&end->v4.sin_addr : &end->v6.sin6_addr, v4 ? 4 : 16);
    *port = v4 ? end->v4.sin_port : end->v6.sin6_port;
}

static void add_request(struct netlink_batch *batch, const struct client_socket *socket,
                        size_t number)
{
    struct inet_diag_req_v2 *request =
        NLMSG_DATA(netlink_add(batch, SOCK_DIAG_BY_FAMILY, 0, sizeof *request));
    batch->last->nlmsg_seq = (uint32_t)number;
    request->sdiag_family = (uint8_t)socket->from.any.sa_family;
    request->sdiag_protocol = (uint8_t)socket->protocol;
    request->id.idiag_cookie[0] = request->id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
    bool swapped = socket->protocol == IPPROTO_UDP; /* as udp_diag has always read them */
    put_end(swapped ? &socket->to : &socket->from, request->id.idiag_src, &request->id.idiag_sport);
    put_end(swapped ? &socket->from : &socket->to, request->id.idiag_dst, &request->id.idiag_dport);
}

/* The kernel answers inside send, with one message for each request. The rest of it is cut off. */
static void find_inodes(const struct socket_owners *owners, const struct client_socket *sockets,
                        size_t count, unsigned *inodes)
{
    struct netlink_batch batch = {0};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg socket;
    } answers[MOST_CLIENTS_AT_ONCE];
    struct iovec parts[MOST_CLIENTS_AT_ONCE];
    struct mmsghdr messages[MOST_CLIENTS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        add_request(&batch, &sockets[i], i);
        parts[i] = (struct iovec){&answers[i], sizeof answers[i]};
        messages[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
    }
    if (!count || !netlink_commit(&batch, owners->diagnostics))
        return;
    int received = recvmmsg(owners->diagnostics, messages, (unsigned)count, MSG_DONTWAIT, NULL);
    for (int i = 0; i < received; i++)
        if (answers[i].header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
            answers[i].header.nlmsg_seq < count)
            inodes[answers[i].header.nlmsg_seq] = answers[i].socket.idiag_inode;
    /* Whatever a failure has left must not pass for the answer to a later request. */
    while (received < (int)count &&
           (recv(owners->diagnostics, answers, sizeof *answers, MSG_DONTWAIT) >= 0))
        continue;
}

/* For all sockets at once, since one descriptor may be any of them. */
struct search {
    struct socket_owners *owners;
    unsigned inodes[MOST_CLIENTS_AT_ONCE]; /* 0 once found */
    unsigned *pids;
    size_t count, missing, budget;
    unsigned searched_pid;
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

static bool is_over(const struct search *search)
{
    return !search->missing || !search->budget;
}

/* 0 if that is no socket. */
static uint64_t inode_at(int processes, unsigned pid, unsigned fd)
{
    static const char start[] = "socket:[";
    char path[48];
    char link[32];
    text_format(path, sizeof path, "%u/fd/%u", pid, fd);
    ssize_t length = readlinkat(processes, path, link, sizeof link);
    uint64_t inode;
    return length > (ssize_t)sizeof start && !memcmp(link, start, sizeof start - 1) &&
                   span_to_number(
                       (struct span){link + sizeof start - 1, (size_t)length - sizeof start},
                       UINT32_MAX, &inode)
               ? inode
               : 0;
}

static bool try_descriptor(struct search *search, unsigned pid, unsigned fd)
{
    if (is_over(search))
        return false;
    search->budget--;
    uint64_t inode = inode_at(search->owners->processes, pid, fd);
    for (size_t i = 0; inode && i < search->count; i++) {
        if (search->inodes[i] != inode)
            continue;
        search->inodes[i] = 0;
        search->pids[i] = pid;
        search->missing--;
        remember(search->owners, pid, fd);
        return true;
    }
    return false;
}

/* With a pid of 0, searches every process; otherwise that one's descriptors. */
static void search_folder(struct search *search, unsigned pid)
{
    if (is_over(search))
        return;
    char path[32] = ".";
    if (pid)
        text_format(path, sizeof path, "%u/fd", pid);
    AUTO_FOLDER DIR *folder = folder_open(search->owners->processes, path);
    for (struct folder_entry entry; !is_over(search) && folder_next(folder, &entry);) {
        uint64_t number;
        if (!span_to_number(span_of(entry.name), INT32_MAX, &number))
            continue;
        if (pid)
            try_descriptor(search, pid, (unsigned)number);
        else if (number != search->searched_pid)
            search_folder(search, (unsigned)number);
    }
}

/*
 * The next connections usually come from the same process: on the numbers that it has not used for
 * longest, on the last one, or on new ones above them all.
 */
static void guess(struct search *search)
{
    const struct socket_owners before = *search->owners;
    unsigned highest = 0;
    for (size_t i = 0; i < before.recent_count; i++)
        highest = LARGER(highest, before.recent_fds[i]);
    size_t next = 0;
    while (next < before.recent_count &&
           try_descriptor(search, before.last_pid, before.recent_fds[next++]))
        continue;
    if (next < before.recent_count)
        try_descriptor(search, before.last_pid, before.recent_fds[before.recent_count - 1]);
    while (try_descriptor(search, before.last_pid, ++highest))
        continue;
    while (next + 1 < before.recent_count)
        try_descriptor(search, before.last_pid, before.recent_fds[next++]);
    /* Threads do not connect in the order in which they got their numbers. */
    for (unsigned fd = highest - NEARBY; highest > NEARBY && fd < highest + NEARBY; fd++)
        try_descriptor(search, before.last_pid, fd);
}

void socket_owners_find(struct socket_owners *owners, const struct client_socket *sockets,
                        size_t count, unsigned *pids)
{
    struct search search = {
        .owners = owners, .pids = pids, .count = count, .searched_pid = owners->last_pid};
    find_inodes(owners, sockets, count, search.inodes);
    for (size_t i = 0; i < count; i++) {
        pids[i] = 0;
        search.missing += search.inodes[i] != 0;
    }
    search.budget = search.missing * MOST_LINKS_READ;
    if (search.searched_pid) {
        guess(&search);
        search_folder(&search, search.searched_pid);
    }
    search_folder(&search, 0);
}
