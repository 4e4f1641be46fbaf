#include "proxy/pac/pac.h"

#include "proxy/pac/download.h"
#include "proxy/pac/evaluation.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_RUNNING = 16,
    MOST_CACHED = 1024,
    ANSWER_LASTS_MS = 60 * 1000,
    FAILURE_LASTS_MS = 2000,
    SCRIPT_LASTS_MS = 10 * 60 * 1000,
    KEY_SIZE = ENDPOINT_TEXT_SIZE + 1,
};

struct entry {
    TAILQ_ENTRY(entry) link;
    LIST_HEAD(, pac_query) waiters;
    char key[KEY_SIZE];
    struct pac_question question;
    struct pac_evaluation evaluation;
    uint64_t expires_at; /* 0 until it is answered */
    struct pac_answer answer;
};

struct pac {
    struct proxy *proxy;
    struct map by_key;
    TAILQ_HEAD(, entry) open, answered; /* each oldest first */
    size_t running_count;
    struct timer soon;

    /* Of a script at a URL. */
    struct pac_download download;
    struct buffer fetched;
    bool has_fetched;
    uint64_t fetch_at;
    struct ip own_address;
};

static void advance(void *owner);

static uint64_t now(const struct pac *pac)
{
    return uv_now(pac->proxy->loop);
}

static bool has_script(const struct pac *pac)
{
    return pac->proxy->settings.pac->is_file || pac->has_fetched;
}

static void free_entry(void *value)
{
    struct entry *entry = value;
    pac_evaluation_clear(&entry->evaluation);
    free(entry);
}

/* Waking a waiter may bring a new question, which only ever adds to the open entries. */
static void deliver(struct pac *pac, struct entry *entry)
{
    pac->running_count -= entry->evaluation.stream != NULL;
    pac_evaluation_clear(&entry->evaluation);
    entry->expires_at = now(pac) + (entry->answer.count ? ANSWER_LASTS_MS : FAILURE_LASTS_MS);
    TAILQ_REMOVE(&pac->open, entry, link);
    TAILQ_INSERT_TAIL(&pac->answered, entry, link);
    while (!LIST_EMPTY(&entry->waiters)) {
        struct pac_query *query = LIST_FIRST(&entry->waiters);
        pac_query_cancel(query);
        query->answer = entry->answer;
        query->waker.wake(query->waker.owner);
    }
}

static void fail_open_entries(struct pac *pac, const char *why)
{
    for (struct entry *entry; (entry = TAILQ_FIRST(&pac->open));) {
        pac_answer_fail(&entry->answer, "cannot be fetched: %s", why);
        deliver(pac, entry);
    }
}

/* An old script stays in use while a new one is fetched, and if that fails. */
static void advance_download(struct pac *pac)
{
    struct pac_download *download = &pac->download;
    const struct pac_source *source = pac->proxy->settings.pac;
    if (!source->is_file && !download->proxy && !TAILQ_EMPTY(&pac->open) &&
        now(pac) >= pac->fetch_at)
        pac_download_start(download, pac->proxy, source->location, (struct waker){advance, pac});
    enum parse_result result = download->proxy ? pac_download_step(download) : PARSE_NEED_MORE;
    if (result == PARSE_NEED_MORE)
        return;
    if (result == PARSE_DONE) {
        buffer_clear(&pac->fetched);
        pac->fetched = download->script;
        download->script = (struct buffer){0};
        pac->own_address = download->own_address;
        pac->has_fetched = true;
    }
    if (pac->has_fetched)
        pac->fetch_at = now(pac) + (result == PARSE_DONE ? SCRIPT_LASTS_MS : ANSWER_LASTS_MS);
    else
        fail_open_entries(pac, download->error.text);
    pac_download_clear(download);
}

static void advance_entry(struct pac *pac, struct entry *entry)
{
    const struct pac_source *source = pac->proxy->settings.pac;
    if (!entry->evaluation.stream) {
        if (pac->running_count >= MOST_RUNNING)
            return;
        entry->question.script = buffer_span(source->is_file ? &source->script : &pac->fetched);
        entry->question.own_address = pac->own_address;
        if (!pac_evaluation_start(&entry->evaluation, pac->proxy, &entry->question,
                                  (struct waker){advance, pac})) {
            pac_answer_fail(&entry->answer, "cannot be run: %s", strerror(errno));
            deliver(pac, entry);
            return;
        }
        pac->running_count++;
    }
    if (pac_evaluation_step(&entry->evaluation, &entry->answer))
        deliver(pac, entry);
}

static void forget(struct pac *pac, struct entry *entry)
{
    map_remove(&pac->by_key, span_of(entry->key));
    free_entry(entry);
}

/* All events lead here. The running entries come first, so those behind them see free places. */
static void advance(void *owner)
{
    struct pac *pac = owner;
    advance_download(pac);
    for (struct entry *entry = TAILQ_FIRST(&pac->open), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (!entry->evaluation.stream && LIST_EMPTY(&entry->waiters)) {
            TAILQ_REMOVE(&pac->open, entry, link);
            forget(pac, entry);
        } else if (has_script(pac)) {
            advance_entry(pac, entry);
        }
    }
    for (struct entry *oldest = TAILQ_FIRST(&pac->answered), *next;
         oldest && pac->by_key.count > MOST_CACHED; oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        TAILQ_REMOVE(&pac->answered, oldest, link);
        forget(pac, oldest);
    }
}

struct pac *pac_new(struct proxy *proxy)
{
    struct pac *pac = calloc(1, sizeof *pac);
    if (pac) {
        pac->proxy = proxy;
        TAILQ_INIT(&pac->open);
        TAILQ_INIT(&pac->answered);
    }
    return pac;
}

static struct entry *find_entry(struct pac *pac, const struct endpoint *target, bool is_plain_http)
{
    char key[KEY_SIZE] = {is_plain_http ? 'p' : 't'};
    endpoint_format(target, key + 1);
    struct entry *entry = map_get(&pac->by_key, span_of(key));
    if (entry && entry->expires_at && entry->expires_at <= now(pac)) {
        TAILQ_REMOVE(&pac->answered, entry, link);
        TAILQ_INSERT_TAIL(&pac->open, entry, link);
        entry->expires_at = 0;
    }
    if (entry)
        return entry;
    if (!(entry = calloc(1, sizeof *entry)) || !map_add(&pac->by_key, span_of(key), entry)) {
        free(entry);
        return NULL;
    }
    memcpy(entry->key, key, sizeof key);
    entry->question = (struct pac_question){.target = *target, .is_plain_http = is_plain_http};
    TAILQ_INSERT_TAIL(&pac->open, entry, link);
    return entry;
}

void pac_ask(struct pac *pac, const struct endpoint *target, bool is_plain_http,
             struct pac_query *query, struct waker waker)
{
    struct entry *entry = find_entry(pac, target, is_plain_http);
    if (entry && entry->expires_at) {
        query->answer = entry->answer;
        return;
    }
    timer_start(&pac->soon, pac->proxy->loop, 0, (struct waker){advance, pac});
    if (!entry || pac->soon.expired) {
        pac_answer_fail(&query->answer, "cannot be run: out of memory");
        return;
    }
    query->waker = waker;
    query->waiting = true;
    LIST_INSERT_HEAD(&entry->waiters, query, link);
}

const char *pac_describe_wait(const struct pac *pac)
{
    return has_script(pac) ? "gave no answer" : "was not fetched";
}

void pac_query_cancel(struct pac_query *query)
{
    if (query->waiting)
        LIST_REMOVE(query, link);
    query->waiting = false;
}

void pac_free(struct pac *pac)
{
    if (!pac)
        return;
    map_clear(&pac->by_key, free_entry);
    pac_download_clear(&pac->download);
    buffer_clear(&pac->fetched);
    timer_stop(&pac->soon);
    free(pac);
}
