#include "proxy/dial/resolver.h"

#include "base/map.h"
#include "proxy/io/task.h"

#include <errno.h>
#include <netdb.h>

enum {
    MOST_RUNNING = 128,
    MOST_CACHED = 1024,
    CACHED_MS = 30000, /* getaddrinfo does not pass the real lifetime on */
};

struct query {
    char name[HOST_NAME_SIZE];
    struct answer answer;
};

/* Queued, then running with a task, then cached. */
struct entry {
    TAILQ_ENTRY(entry) link;
    LIST_HEAD(, lookup) waiters;
    struct resolver *resolver;
    struct task *task;
    uint64_t expires_at; /* 0 until it is cached */
    struct query query;
};

struct resolver {
    uv_loop_t *loop;
    struct map by_name;
    TAILQ_HEAD(, entry) queued, cached;
    size_t running_count, cached_count;
};

static void call_getaddrinfo(void *data)
{
    struct query *query = data;
    struct answer *answer = &query->answer;
    struct addrinfo *list = NULL;
    errno = 0;
    answer->error =
        getaddrinfo(query->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (answer->error) {
        bool ours = answer->error == EAI_SYSTEM || errno == EMFILE || errno == ENFILE;
        answer->system_error = ours ? errno : 0;
        return;
    }
    for (const struct addrinfo *at = list; at && answer->count < MOST_ADDRESSES; at = at->ai_next)
        if (ip_from_socket_address(at->ai_addr, &answer->addresses[answer->count], NULL))
            answer->count++;
    freeaddrinfo(list);
}

static void free_entry(void *value)
{
    struct entry *entry = value;
    task_release(&entry->task);
    free(entry);
}

static void forget(struct entry *entry)
{
    map_remove(&entry->resolver->by_name, span_of(entry->query.name));
    free_entry(entry);
}

static void evict(struct entry *entry)
{
    TAILQ_REMOVE(&entry->resolver->cached, entry, link);
    entry->resolver->cached_count--;
    forget(entry);
}

static void cache(struct entry *entry)
{
    struct resolver *resolver = entry->resolver;
    entry->expires_at = uv_now(resolver->loop) + CACHED_MS;
    TAILQ_INSERT_TAIL(&resolver->cached, entry, link);
    if (++resolver->cached_count > MOST_CACHED)
        evict(TAILQ_FIRST(&resolver->cached));
}

static void deliver_answer(struct entry *entry, struct answer answer)
{
    while (!LIST_EMPTY(&entry->waiters)) {
        struct lookup *lookup = LIST_FIRST(&entry->waiters);
        lookup_cancel(lookup);
        lookup->answer = answer;
        lookup->waker.wake(lookup->waker.owner);
    }
    entry->query.answer = answer;
    (answer.count ? cache : forget)(entry);
}

static void on_answer(void *owner);

static bool run(struct entry *entry)
{
    entry->task = task_start(entry->resolver->loop, call_getaddrinfo, &entry->query,
                             sizeof entry->query, (struct waker){on_answer, entry});
    entry->resolver->running_count += entry->task != NULL;
    return entry->task;
}

static void run_queued(struct resolver *resolver)
{
    while (!TAILQ_EMPTY(&resolver->queued) && resolver->running_count < MOST_RUNNING) {
        struct entry *entry = TAILQ_FIRST(&resolver->queued);
        TAILQ_REMOVE(&resolver->queued, entry, link);
        if (LIST_EMPTY(&entry->waiters) || !run(entry))
            deliver_answer(entry, (struct answer){.error = EAI_SYSTEM, .system_error = EAGAIN});
    }
}

static void on_answer(void *owner)
{
    struct entry *entry = owner;
    struct resolver *resolver = entry->resolver;
    struct answer answer = ((const struct query *)task_result(entry->task))->answer;
    task_release(&entry->task);
    resolver->running_count--;
    deliver_answer(entry, answer);
    run_queued(resolver);
}

struct resolver *resolver_new(uv_loop_t *loop)
{
    struct resolver *resolver = calloc(1, sizeof *resolver);
    if (resolver) {
        resolver->loop = loop;
        TAILQ_INIT(&resolver->queued);
        TAILQ_INIT(&resolver->cached);
    }
    return resolver;
}

static struct entry *begin_entry(struct resolver *resolver, const char *name)
{
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry || !map_add(&resolver->by_name, span_of(name), entry)) {
        free(entry);
        return NULL;
    }
    entry->resolver = resolver;
    text_format(entry->query.name, sizeof entry->query.name, "%s", name);
    if (resolver->running_count >= MOST_RUNNING) {
        TAILQ_INSERT_TAIL(&resolver->queued, entry, link);
    } else if (!run(entry)) {
        forget(entry);
        return NULL;
    }
    return entry;
}

static void ask(struct resolver *resolver, const char *name, struct lookup *lookup,
                struct waker waker)
{
    struct entry *entry = map_get(&resolver->by_name, span_of(name));
    if (entry && entry->expires_at && uv_now(resolver->loop) >= entry->expires_at) {
        evict(entry);
        entry = NULL;
    }
    if (!entry && !(entry = begin_entry(resolver, name))) {
        lookup->answer = (struct answer){.error = EAI_SYSTEM, .system_error = EAGAIN};
    } else if (entry->expires_at) {
        lookup->answer = entry->query.answer;
    } else {
        lookup->waker = waker;
        lookup->waiting = true;
        LIST_INSERT_HEAD(&entry->waiters, lookup, link);
    }
}

void resolver_find(struct resolver *resolver, const struct host *host, struct lookup *lookup,
                   struct waker waker)
{
    if (host_is_address(host))
        lookup->answer = (struct answer){.addresses = {host->address}, .count = 1};
    else if (host_is_loopback(host))
        lookup->answer = (struct answer){{IP_LOOPBACK_V4, IP_LOOPBACK_V6}, .count = 2};
    else
        ask(resolver, host->name, lookup, waker);
}

void lookup_cancel(struct lookup *lookup)
{
    if (lookup->waiting)
        LIST_REMOVE(lookup, link);
    lookup->waiting = false;
}

void resolver_free(struct resolver *resolver)
{
    map_clear(&resolver->by_name, free_entry);
    free(resolver);
}
