#include "supervisor/control/command_questions.h"

#include "base/fd.h"
#include "base/screen.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#define HOST_PREFIX "command/" /* no host has a slash, so old clients can answer these too */

enum {
    ANSWER_TIMEOUT_MS = 60000,
    FIRST_ID = 1000000000,     /* so that no question about a host has the same */
    MOST_LISTED_BYTES = 20000, /* a status is one packet */
};

struct open_question {
    struct command_questions *all;
    struct command_question shown;
    char host[32];
    uint64_t deadline_ms;
    struct timer timeout;
    int process;
    struct watch *process_watch;
};

/* The guard then refuses the commands that wait, which would otherwise wait for ever. */
static void end_channel(const struct command_questions *questions)
{
    if (errno != EPIPE && errno != ECONNRESET)
        notice("no further command can be approved: %s", strerror(errno));
    shutdown(questions->guard, SHUT_RDWR);
}

static void send_answer(const struct command_questions *questions, uint64_t number,
                        enum command_consent consent)
{
    struct command_answer answer = {0};
    answer.number = number;
    answer.consent = consent;
    if (!fd_send_packet(questions->guard, &answer, sizeof answer, -1))
        end_channel(questions);
}

static void close_question(struct open_question *question, enum command_consent consent)
{
    struct command_questions *questions = question->all;
    size_t kept = 0;
    for (size_t i = 0; i < questions->count; i++)
        if (questions->open[i] != question)
            questions->open[kept++] = questions->open[i];
    questions->count = kept;
    send_answer(questions, question->shown.number, consent);
    timer_stop(&question->timeout);
    watch_stop(&question->process_watch);
    fd_close(&question->process);
    free(question);
    if (!kept)
        screen_end_alert();
}

static void refuse(void *owner)
{
    close_question(owner, COMMAND_REFUSED);
}

/* The arguments are left out, since this goes to logs of CI and to the desktop. */
static void announce(const struct open_question *question)
{
    char alert[320];
    text_format(alert, sizeof alert, "sandy-net ask: run %s?", path_basename(question->shown.exe));
    screen_alert(alert);
    if (!screen_is_taken())
        notice("%s waits for approval, by the rule '%s'; answer with `sandy-net ask` in another "
               "terminal",
               question->shown.exe, question->shown.rule);
}

/* The guard reads what the workload wrote, so its texts are not taken on trust. */
static void make_safe(char *text, size_t size)
{
    char given[sizeof((struct command_question *)0)->command];
    memcpy(given, text, size);
    text_escape(text, size, given, strnlen(given, size));
}

static bool open_question(struct command_questions *questions, const struct command_question *asked,
                          int *process)
{
    uv_loop_t *loop = &questions->live->service->loop;
    struct open_question *question =
        questions->count < COUNT_OF(questions->open) ? malloc(sizeof *question) : NULL;
    if (!question)
        return false;
    *question = (struct open_question){questions, *asked, .process = fd_take(process),
                                       .deadline_ms = uv_now(loop) + ANSWER_TIMEOUT_MS};
    struct command_question *shown = &question->shown;
    make_safe(shown->exe, sizeof shown->exe);
    make_safe(shown->command, sizeof shown->command);
    make_safe(shown->rule, sizeof shown->rule);
    make_safe(shown->detail, sizeof shown->detail);
    text_format(question->host, sizeof question->host, HOST_PREFIX "%" PRIu64, asked->number);
    questions->open[questions->count++] = question;
    timer_start(&question->timeout, loop, ANSWER_TIMEOUT_MS, (struct waker){refuse, question});
    question->process_watch =
        watch_start(loop, question->process, (struct waker){refuse, question});
    announce(question);
    return true;
}

static bool is_asking(const struct live *live)
{
    return config_flag(live->has_changed ? &live->current : &live->stored, OPTION_ASK);
}

static void on_question(void *owner)
{
    struct command_questions *questions = owner;
    struct command_question asked;
    AUTO_CLOSE int process = -1;
    errno = 0;
    if (!fd_receive_packet(questions->guard, &asked, sizeof asked, &process)) {
        if (errno == EAGAIN)
            return;
        end_channel(questions);
        watch_stop(&questions->watch);
    } else if (!is_asking(questions->live)) {
        send_answer(questions, asked.number, COMMAND_UNASKED);
    } else if (!open_question(questions, &asked, &process)) {
        send_answer(questions, asked.number, COMMAND_REFUSED);
    }
}

bool command_questions_connect(struct command_questions *questions, struct guard_plan *plan,
                               struct error *err)
{
    int ends[2];
    if (!plan->files.commands.count)
        return true;
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return fail_errno(err, "cannot make a channel for questions about commands");
    *questions = (struct command_questions){.is_connected = true, .guard = ends[0]};
    plan->command_questions = ends[1];
    return true;
}

bool command_questions_begin(struct command_questions *questions, struct live *live,
                             struct error *err)
{
    questions->live = live;
    return !questions->is_connected ||
           (questions->watch = watch_start(&live->service->loop, questions->guard,
                                           (struct waker){on_question, questions})) ||
           fail_errno(err, "cannot listen for questions about commands");
}

static json_t *describe(const struct open_question *question, uint64_t now_ms)
{
    const struct command_question *shown = &question->shown;
    return json_pack("{s:s,s:s,s:i,s:I,s:I,s:s,s:s,s:s,s:s}", "kind", "command", "host",
                     question->host, "port", 0, "id", FIRST_ID + (json_int_t)shown->number,
                     "ms_left", (json_int_t)(LARGER(question->deadline_ms, now_ms) - now_ms), "exe",
                     shown->exe, "command", shown->command, "rule", shown->rule, "detail",
                     shown->detail);
}

void command_questions_list(const struct command_questions *questions, json_t *list)
{
    size_t bytes = 0;
    for (size_t i = 0; i < questions->count; i++) {
        json_auto_t *one = describe(questions->open[i], uv_now(&questions->live->service->loop));
        if ((bytes += json_dumpb(one, NULL, 0, JSON_ENSURE_ASCII)) <= MOST_LISTED_BYTES)
            json_array_append(list, one);
    }
}

bool command_questions_own(const char *host)
{
    return text_starts_with(host, HOST_PREFIX);
}

/* The same rule may hold other commands back too. */
static void approve_for_run(struct open_question *approved)
{
    struct command_questions *questions = approved->all;
    struct command_question shown = approved->shown;
    close_question(approved, COMMAND_APPROVED_FOR_RUN);
    for (size_t i = questions->count; i-- > 0;)
        if (!strcmp(questions->open[i]->shown.detail, shown.detail))
            close_question(questions->open[i], COMMAND_APPROVED_FOR_RUN);
}

bool command_questions_answer(struct command_questions *questions, const char *host, json_t *id,
                              const char *choice, struct error *err)
{
    struct open_question *question = NULL;
    char shown[64];
    for (size_t i = 0; i < questions->count; i++)
        question = strcmp(questions->open[i]->host, host) != 0 ? question : questions->open[i];
    if (!question || (id && (uint64_t)json_integer_value(id) != FIRST_ID + question->shown.number))
        return fail(err, "no question about %s is waiting",
                    text_escape(shown, sizeof shown, host, strlen(host)));
    if (!strcmp(choice, "always"))
        return fail(err, "the answer about a command is once, run or no; for always, remove the "
                         "rule from the settings");
    audit_record(&questions->live->service->audit, &(struct event){.kind = EVENT_POLICY,
                                                                   .op = "answer",
                                                                   .rule = question->shown.rule,
                                                                   .exe = question->shown.exe,
                                                                   .detail = choice});
    if (!strcmp(choice, "run"))
        approve_for_run(question);
    else
        close_question(question, !strcmp(choice, "no") ? COMMAND_REFUSED : COMMAND_APPROVED_ONCE);
    return true;
}

void command_questions_end(struct command_questions *questions)
{
    for (size_t i = questions->count; i-- > 0;)
        close_question(questions->open[i], COMMAND_REFUSED);
    watch_stop(&questions->watch);
    if (questions->is_connected)
        fd_close(&questions->guard);
}
