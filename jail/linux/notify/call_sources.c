#include "jail/linux/notify/call_sources.h"

#include "base/fd.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/channel.h"
#include <errno.h>

enum {
    OWN_WATCHES = OTHER_WATCHES + 1, /* before those of the sources, which have two each */
};

const int call_news_handles[] = {HANDLE_WRITES, HANDLE_ROOT, HANDLE_SOCKET_CALLS,
                                 HANDLE_HELD_MOUNTS, HANDLE_NARROWED};

static _Thread_local struct {
    const struct call_source *source;
    int processes;
} current;

static struct call_source make_source(const int *handles, unsigned depth)
{
    ioctl(handles[HANDLE_WRITES], NOTIFY_SET_FLAGS, NOTIFY_SYNCHRONOUS_WAKE_UP);
    return (struct call_source){handles[HANDLE_WRITES], handles[HANDLE_ROOT],
                                .sockets = {handles[HANDLE_SOCKET_CALLS], .depth = depth},
                                .held_mounts = handles[HANDLE_HELD_MOUNTS]};
}

void call_sources_begin(struct call_sources *sources, const int *handles)
{
    *sources = (struct call_sources){make_source(handles, 0), 1, handles[HANDLE_CALL_NEWS],
                                     .processes = -1};
}

static void free_inner(struct call_source *source)
{
    fd_close(&source->listener);
    fd_close(&source->root);
    fd_close(&source->sockets.channel);
    fd_close(&source->held_mounts);
    command_judge_clear(&source->judge);
    if (source->narrowed)
        narrowed_clear(source->narrowed);
    free(source->narrowed);
    free(source);
}

static bool read_narrowed(struct call_source *source, int file)
{
    AUTO_CODEC struct codec codec = {.bytes.limit = 64 << 20, .is_reading = true};
    if (!(source->narrowed = calloc(1, sizeof *source->narrowed)) ||
        !fd_read_all(file, &codec.bytes))
        return false;
    narrowed_transfer(&codec, source->narrowed);
    return !codec.failed;
}

static bool add_inner(struct call_sources *sources, const struct call_news *news)
{
    int handles[HANDLE_COUNT];
    bool is_whole = true;
    for (size_t i = 0; i < CALL_NEWS_HANDLES; i++)
        is_whole &= fd_receive_packet(sources->news, &(char){0}, 1, &handles[call_news_handles[i]]);
    AUTO_CLOSE int file = handles[HANDLE_NARROWED];
    struct call_source *source = malloc(sizeof *source);
    if (!source)
        return false;
    *source = make_source(handles, news->depth);
    source->origin = news->origin;
    struct pollfd *watched =
        realloc(sources->watched, (OWN_WATCHES + 2 * (sources->count + 1)) * sizeof *watched);
    sources->watched = watched ? watched : sources->watched;
    if (!is_whole || !watched || source->listener < 0 || !read_narrowed(source, file)) {
        free_inner(source);
        return false;
    }
    source->next = sources->jail.next;
    sources->jail.next = source;
    sources->count++;
    return true;
}

static void hear_news(struct call_sources *sources)
{
    struct call_news news;
    AUTO_CLOSE int channel = -1;
    if (!fd_receive_packet(sources->news, &news, sizeof news, &channel)) {
        if (errno != ENOMEM) /* then the packet is still there */
            fd_close(&sources->news);
        return;
    }
    if (news.depth && !(add_inner(sources, &news) && channel_send(channel, MESSAGE_LAUNCH, 0, -1)))
        channel_send_error(
            channel,
            &(struct error){.text = "the file guard has no room for a further narrowed command"});
    else if (!news.depth && sources->processes < 0)
        sources->processes = openat(sources->jail.root, "proc", O_PATH | O_CLOEXEC);
}

/* One that has ended stays until its last denials have been read. */
static void note_events(struct call_sources *sources, const struct pollfd *watched)
{
    for (struct call_source *source = &sources->jail, *before = NULL; source; watched += 2) {
        struct call_source *next = source->next;
        source->has_call = watched[0].revents & POLLIN;
        source->has_denials = watched[1].revents & POLLIN;
        source->sockets.has_ended |= (watched[1].revents & POLLHUP) != 0;
        if (before && watched[0].revents & POLLHUP && !source->has_denials) {
            before->next = next;
            sources->count--;
            free_inner(source);
        } else {
            before = source;
        }
        source = next;
    }
}

bool call_sources_wait(struct call_sources *sources, struct pollfd others[OTHER_WATCHES],
                       int most_ms)
{
    struct pollfd only_jail[OWN_WATCHES + 2];
    struct pollfd *watched = sources->watched ? sources->watched : only_jail;
    size_t count = OWN_WATCHES;
    if (sources->has_ended)
        return false;
    for (size_t i = 0; i < OTHER_WATCHES; i++)
        watched[i] = (struct pollfd){.fd = others[i].fd, .events = others[i].events};
    watched[OTHER_WATCHES] = (struct pollfd){.fd = sources->news, .events = POLLIN};
    for (const struct call_source *source = &sources->jail; source; source = source->next) {
        const struct socket_forward *sockets = &source->sockets;
        watched[count++] = (struct pollfd){.fd = source->listener, .events = POLLIN};
        watched[count++] =
            (struct pollfd){.fd = sockets->has_ended ? -1 : sockets->channel, .events = POLLIN};
    }
    sources->has_events = poll(watched, count, most_ms) != 0;
    for (size_t i = 0; i < OTHER_WATCHES; i++)
        others[i].revents = watched[i].revents;
    sources->has_ended = watched[OWN_WATCHES].revents & (POLLHUP | POLLNVAL);
    note_events(sources, watched + OWN_WATCHES);
    if (watched[OTHER_WATCHES].revents)
        hear_news(sources);
    return true;
}

void call_sources_set_current(const struct call_sources *sources, const struct call_source *source)
{
    current.source = source;
    current.processes = sources->processes;
}

void call_sources_find_origin(struct event *event)
{
    if (!current.source || !event->pid || event->call || event->run)
        return;
    if (current.source->narrowed)
        event_set_origin(event, &current.source->origin);
    else if (current.processes >= 0)
        event->call = ancestry_find_call(current.processes, event->pid);
}

void call_sources_clear(struct call_sources *sources)
{
    for (struct call_source *source = sources->jail.next, *next; source; source = next) {
        next = source->next;
        free_inner(source);
    }
    sources->jail.next = NULL;
    fd_close(&sources->jail.root);
    fd_close(&sources->news);
    fd_close(&sources->processes);
    free(sources->watched);
    sources->watched = NULL;
}
