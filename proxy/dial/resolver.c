#include "proxy/dial/resolver.h"

#include "base/map.h"
#include "base/thread.h"
#include "conf/host.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

enum {
    MOST_THREADS = 128,
    MOST_CACHED = 1024,
    CACHED_MS = 30000, /* getaddrinfo does not pass the real lifetime on */
};

/* An entry is on one of the resolver's queues at any time. */
struct entry {
    TAILQ_ENTRY(entry) link;
    LIST_HEAD(, lookup) waiters;
    char name[HOST_NAME_SIZE];
    uint64_t expires_at; /* 0 until it is cached */

    /* Shared with the thread, under `handover`. */
    struct resolver *resolver; /* NULL once that has gone; the thread then frees the entry */
    bool answered;
    struct answer answer;
};

TAILQ_HEAD(entries, entry);

struct resolver {
    uv_async_t async; /* first, so that closing it frees the resolver */
    struct map by_name;
    struct entries queued, running, cached;
    size_t running_count, cached_count;
};

static pthread_mutex_t handover = PTHREAD_MUTEX_INITIALIZER;

static void ask_system(const char *name, struct answer *answer)
{
    struct addrinfo *list = NULL;
    errno = 0;
    answer->error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (answer->error) {
        bool ours = answer->error == EAI_SYSTEM || errno == EMFILE || errno == ENFILE;
        answer->system_error = ours ? errno : 0;
        return;
    }
    for (const struct addrinfo *at = list; at && answer->count < MOST_ADDRESSES; at = at->ai_next)
        answer->count +=
            ip_from_socket_address(at->ai_addr, &answer->addresses[answer->count], NULL);
    freeaddrinfo(list);
}

static void hand_over(struct entry *entry, const struct answer *answer)
{
    pthread_mutex_lock(&handover);
    entry->answer = *answer;
    entry->answered = true;
    if (entry->resolver)
        uv_async_send(&entry->resolver->async);
    else
        free(entry);
    pthread_mutex_unlock(&handover);
}

static void *look_up(void *argument)
{
    struct entry *entry = argument;
    struct answer answer = {0};
    ask_system(entry->name, &answer);
    hand_over(entry, &answer);
    return NULL;
}

static void forget(struct resolver *resolver, struct entry *entry)
{
    map_remove(&resolver->by_name, span_of(entry->name));
    free(entry);
}

static void evict(struct resolver *resolver, struct entry *entry)
{
    TAILQ_REMOVE(&resolver->cached, entry, link);
    resolver->cached_count--;
    forget(resolver, entry);
}

static void start_queued(struct resolver *resolver)
{
    struct entry *next = TAILQ_FIRST(&resolver->queued);
    while (next && (resolver->running_count < MOST_THREADS || LIST_EMPTY(&next->waiters))) {
        struct entry *entry = next;
        next = TAILQ_NEXT(entry, link);
        TAILQ_REMOVE(&resolver->queued, entry, link);
        if (LIST_EMPTY(&entry->waiters)) {
            forget(resolver, entry);
            continue;
        }
        TAILQ_INSERT_TAIL(&resolver->running, entry, link);
        resolver->running_count++;
        pthread_t thread;
        if (thread_start(&thread, look_up, entry))
            pthread_detach(thread);
        else
            hand_over(entry, &(struct answer){.error = EAI_SYSTEM, .system_error = errno});
    }
}

static struct entry *first_answered(struct resolver *resolver)
{
    pthread_mutex_lock(&handover);
    struct entry *entry = TAILQ_FIRST(&resolver->running);
    while (entry && !entry->answered)
        entry = TAILQ_NEXT(entry, link);
    pthread_mutex_unlock(&handover);
    return entry;
}

static void settle(struct resolver *resolver, struct entry *entry)
{
    while (!LIST_EMPTY(&entry->waiters)) {
        struct lookup *lookup = LIST_FIRST(&entry->waiters);
        lookup_cancel(lookup);
        lookup->answer = entry->answer;
        lookup->waker.wake(lookup->waker.owner);
    }
    TAILQ_REMOVE(&resolver->running, entry, link);
    resolver->running_count--;
    if (!entry->answer.count) {
        forget(resolver, entry);
        return;
    }
    if (resolver->cached_count == MOST_CACHED)
        evict(resolver, TAILQ_FIRST(&resolver->cached));
    entry->expires_at = uv_now(resolver->async.loop) + CACHED_MS;
    TAILQ_INSERT_TAIL(&resolver->cached, entry, link);
    resolver->cached_count++;
}

static void on_answers(uv_async_t *async)
{
    struct resolver *resolver = (struct resolver *)async;
    for (struct entry *entry; (entry = first_answered(resolver));)
        settle(resolver, entry);
    start_queued(resolver);
}

struct resolver *resolver_new(uv_loop_t *loop)
{
    struct resolver *resolver = calloc(1, sizeof *resolver);
    if (!resolver || uv_async_init(loop, &resolver->async, on_answers) < 0) {
        free(resolver);
        return NULL;
    }
    TAILQ_INIT(&resolver->queued);
    TAILQ_INIT(&resolver->running);
    TAILQ_INIT(&resolver->cached);
    return resolver;
}

static struct entry *entry_for(struct resolver *resolver, const char *name)
{
    struct entry *entry = map_get(&resolver->by_name, span_of(name));
    if (entry && (!entry->expires_at || uv_now(resolver->async.loop) < entry->expires_at))
        return entry;
    if (entry)
        evict(resolver, entry);
    entry = calloc(1, sizeof *entry);
    if (!entry || !map_add(&resolver->by_name, span_of(name), entry)) {
        free(entry);
        return NULL;
    }
    entry->resolver = resolver;
    text_format(entry->name, sizeof entry->name, "%s", name);
    TAILQ_INSERT_TAIL(&resolver->queued, entry, link);
    return entry;
}

void resolver_ask(struct resolver *resolver, const char *name, struct lookup *lookup,
                  struct waker waker)
{
    struct entry *entry = entry_for(resolver, name);
    if (!entry) {
        lookup->answer = (struct answer){.error = EAI_MEMORY, .system_error = ENOMEM};
    } else if (entry->expires_at) {
        lookup->answer = entry->answer;
    } else {
        lookup->waker = waker;
        lookup->waiting = true;
        LIST_INSERT_HEAD(&entry->waiters, lookup, link);
        start_queued(resolver);
    }
}

void lookup_cancel(struct lookup *lookup)
{
    if (lookup->waiting)
        LIST_REMOVE(lookup, link);
    lookup->waiting = false;
}

static void release_entry(void *value)
{
    struct entry *entry = value;
    if (entry->resolver)
        free(entry);
}

void resolver_free(struct resolver *resolver)
{
    pthread_mutex_lock(&handover);
    struct entry *entry;
    TAILQ_FOREACH (entry, &resolver->running, link)
        if (!entry->answered)
            entry->resolver = NULL;
    map_clear(&resolver->by_name, release_entry);
    pthread_mutex_unlock(&handover);
    uv_close((uv_handle_t *)&resolver->async, handle_free);
}
