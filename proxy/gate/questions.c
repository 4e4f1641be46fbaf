#include "proxy/gate/questions.h"

#include "base/screen.h"

#include <string.h>

enum {
    ANSWER_TIMEOUT_MS = 60000,
    MOST_QUESTIONS = 64,
};

struct question {
    LIST_ENTRY(question) link;
    struct proxy *proxy;
    struct pending_question shown;
    struct timer timeout;
};

static void close_question(struct question *question, enum consent consent)
{
    struct proxy *proxy = question->proxy;
    LIST_REMOVE(question, link);
    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        if (conn->question == question) {
            conn->question = NULL;
            conn->consent = consent;
            conn->waker.wake(conn);
        }
    }
    timer_stop(&question->timeout);
    free(question);
    if (LIST_EMPTY(&proxy->questions))
        screen_end_alert();
}

static void on_timeout(void *owner)
{
    close_question(owner, CONSENT_REFUSED);
}

static struct question *find(const struct proxy *proxy, const char *host, size_t *count)
{
    struct question *question;
    LIST_FOREACH (question, &proxy->questions, link) {
        if (!strcmp(question->shown.target.host.name, host))
            return question;
        ++*count;
    }
    return NULL;
}

/* A postponed notice would come when the question is long closed. */
static void announce(const struct pending_question *question)
{
    char alert[320];
    text_format(alert, sizeof alert, "sandy-net ask: allow %s?", question->target.host.name);
    screen_alert(alert);
    if (!screen_is_taken())
        notice("%s wants to reach %s; answer with `sandy-net ask` in another terminal",
               question->exe, question->target.host.name);
}

static struct question *question_for(const struct connection *conn)
{
    struct proxy *proxy = conn->proxy;
    size_t count = 0;
    struct question *question = find(proxy, conn->target.host.name, &count);
    if (question || count >= MOST_QUESTIONS || !(question = calloc(1, sizeof *question)))
        return question;
    question->proxy = proxy;
    question->shown.target = conn->target;
    question->shown.id = ++proxy->last_question_id;
    question->shown.deadline_ms = uv_now(proxy->loop) + ANSWER_TIMEOUT_MS;
    const char *exe = conn->exe ? conn->exe : "a program";
    text_escape(question->shown.exe, sizeof question->shown.exe, exe, strlen(exe));
    LIST_INSERT_HEAD(&proxy->questions, question, link);
    timer_start(&question->timeout, proxy->loop, ANSWER_TIMEOUT_MS,
                (struct waker){on_timeout, question});
    announce(&question->shown);
    return question;
}

enum consent questions_hold(struct connection *conn, struct refusal *refusal)
{
    if (conn->consent == CONSENT_GIVEN)
        return CONSENT_GIVEN;
    bool may_wait = conn->consent == CONSENT_PENDING && !conn->proxy->draining;
    if (may_wait && (conn->question || (conn->question = question_for(conn))))
        return CONSENT_PENDING;
    conn->question = NULL;
    gate_refuse_unlisted(conn, "not on the allowlist, and not granted when asked", refusal);
    return CONSENT_REFUSED;
}

void questions_review(struct proxy *proxy)
{
    for (struct question *question = LIST_FIRST(&proxy->questions), *next; question;
         question = next) {
        next = LIST_NEXT(question, link);
        struct endpoint any_port = {question->shown.target.host, 0};
        bool is_open =
            policy_judge(proxy->settings.policy, &question->shown.target).ruling == RULING_ASK;
        if (!is_open || policy_judge(proxy->settings.policy, &any_port).ruling == RULING_DENIED)
            close_question(question, CONSENT_TO_REVIEW);
    }
}

size_t questions_list(const struct proxy *proxy, struct pending_question *out, size_t most)
{
    size_t count = 0;
    const struct question *question;
    LIST_FOREACH (question, &proxy->questions, link)
        if (count < most)
            out[count++] = question->shown;
    return count;
}

uint64_t questions_id(const struct proxy *proxy, const char *host)
{
    const struct question *question = find(proxy, host, &(size_t){0});
    return question ? question->shown.id : 0;
}

void questions_answer(struct proxy *proxy, const char *host, bool granted)
{
    struct question *question = find(proxy, host, &(size_t){0});
    if (question)
        close_question(question, granted ? CONSENT_GIVEN : CONSENT_REFUSED);
}

void questions_clear(struct proxy *proxy)
{
    for (struct question *question = LIST_FIRST(&proxy->questions), *next; question;
         question = next) {
        next = LIST_NEXT(question, link);
        close_question(question, CONSENT_REFUSED);
    }
}
