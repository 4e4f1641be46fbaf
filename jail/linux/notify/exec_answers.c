#include "jail/linux/notify/exec_answers.h"

#include "base/fd.h"

#include <string.h>

enum {
    REFUSAL_KEPT_MS = 2000,
    APPROVAL_KEPT_MS = 10000,
};

static bool describe(struct exec_call *call, struct recent_answer *answer)
{
    const struct strings *arguments = exec_call_arguments(call);
    *answer = (struct recent_answer){call->request->pid, .file = call->status.st_ino};
    if (arguments && (!arguments->count ||
                      strings_add_all(&answer->arguments, (const char *const *)arguments->items)))
        return true;
    strings_clear(&answer->arguments);
    return false;
}

static void remember(struct exec_answers *answers, struct recent_answer answer)
{
    struct recent_answer *slot = &answers->recent[answers->added++ % MOST_RECENT_ANSWERS];
    strings_clear(&slot->arguments);
    *slot = answer;
    slot->until_ms = time_monotonic_ms() +
                     (answer.consent == COMMAND_APPROVED_ONCE ? APPROVAL_KEPT_MS : REFUSAL_KEPT_MS);
}

static void show(char *out, size_t size, const char *text)
{
    text_escape(out, size, text, strlen(text));
}

/* The workload chooses the name that the program is given, so the file's own is shown. */
static void show_command(const struct exec_call *call, char *out, size_t size)
{
    char line[2 * sizeof((struct command_question *)0)->command] = "";
    char word[sizeof line];
    for (size_t i = 0; i < LARGER(call->arguments.count, 1) && strlen(line) < size; i++) {
        const char *given = i ? call->arguments.items[i] : path_basename(call->given);
        char cut[sizeof line / 5];
        bool is_whole = text_format(cut, sizeof cut, "%s", i || given[0] ? given : call->path);
        text_append(line, sizeof line, "%s%s%s", i ? " " : "",
                    text_shell_quote(word, sizeof word, cut), is_whole ? "" : "...");
    }
    show(out, size, line);
}

bool exec_answers_ask(struct exec_answers *answers, int listener, struct exec_call *call,
                      const struct command_ruling *ruling, int process)
{
    struct waiting_exec *slot = answers->waiting;
    while (slot < answers->waiting + COUNT_OF(answers->waiting) && slot->number)
        slot++;
    if (slot == answers->waiting + COUNT_OF(answers->waiting) || !describe(call, &slot->asked))
        return false;
    struct command_question question = {.number = ++answers->asked};
    show(question.exe, sizeof question.exe, call->path);
    show(question.rule, sizeof question.rule, ruling->rule->text);
    show(question.detail, sizeof question.detail, ruling->detail);
    show_command(call, question.command, sizeof question.command);
    if (!fd_send_packet(answers->supervisor, &question, sizeof question, process)) {
        strings_clear(&slot->asked.arguments);
        return false;
    }
    slot->asked.rule = (struct lifted_rule){ruling->rule, ruling->dangers};
    *slot = (struct waiting_exec){question.number, listener, *call->request, slot->asked};
    return true;
}

bool exec_answers_receive(struct exec_answers *answers, struct command_judge *judge, int *listener,
                          struct seccomp_notif *request)
{
    struct command_answer answer;
    AUTO_CLOSE int unwanted = -1;
    bool is_lost = !fd_receive_packet(answers->supervisor, &answer, sizeof answer, &unwanted);
    if (is_lost) {
        fd_close(&answers->supervisor);
        answer.consent = COMMAND_REFUSED;
    }
    for (size_t i = 0; i < COUNT_OF(answers->waiting); i++) {
        struct waiting_exec *slot = &answers->waiting[i];
        if (!slot->number || (!is_lost && slot->number != answer.number))
            continue;
        slot->asked.consent = answer.consent;
        if (answer.consent == COMMAND_APPROVED_FOR_RUN &&
            !command_judge_lift(judge, slot->asked.rule))
            slot->asked.consent = COMMAND_APPROVED_ONCE;
        remember(answers, slot->asked);
        *listener = slot->listener;
        *request = slot->request;
        *slot = (struct waiting_exec){0};
        return true;
    }
    return false;
}

/* Whether the call ends in the arguments that were decided on, not counting a program's name. */
static bool applies(const struct recent_answer *answer, struct exec_call *call)
{
    if (answer->thread != call->request->pid || answer->until_ms < time_monotonic_ms())
        return false;
    const struct strings *before = &answer->arguments;
    const struct strings *now = exec_call_arguments(call);
    if (!now || now->count < before->count)
        return false;
    for (size_t i = 1; i < before->count; i++)
        if (strcmp(before->items[i], now->items[now->count - before->count + i]) != 0)
            return false;
    return true;
}

static bool is_same_call(const struct recent_answer *answer, struct exec_call *call)
{
    return applies(answer, call) && answer->file == call->status.st_ino &&
           answer->arguments.count == call->arguments.count;
}

struct recent_answer *exec_answers_find_refusal(struct exec_answers *answers,
                                                struct exec_call *call)
{
    for (size_t i = 1; i <= SMALLER(answers->added, MOST_RECENT_ANSWERS); i++) {
        struct recent_answer *answer = &answers->recent[(answers->added - i) % MOST_RECENT_ANSWERS];
        if (answer->consent <= COMMAND_REFUSED && is_same_call(answer, call))
            return answer;
    }
    return NULL;
}

void exec_answers_add_refusal(struct exec_answers *answers, struct exec_call *call, int error)
{
    struct recent_answer answer;
    if (!describe(call, &answer))
        return;
    answer.error = error;
    remember(answers, answer);
}

/* An interpreter gets the path of the approved script before that script's arguments. */
static bool goes_on_to_interpreter(const struct recent_answer *answer, struct exec_call *call)
{
    if (!applies(answer, call) || !answer->arguments.count ||
        call->arguments.count == answer->arguments.count)
        return false;
    const char *script = call->arguments.items[call->arguments.count - answer->arguments.count];
    return !strcmp(path_basename(script), path_basename(answer->arguments.items[0]));
}

/* A wrapper that passes the same arguments on to the real program counts too. */
size_t exec_answers_find_approvals(const struct exec_answers *answers, struct exec_call *call,
                                   struct lifted_rule *out)
{
    size_t count = 0;
    for (size_t i = 0; i < SMALLER(answers->added, MOST_RECENT_ANSWERS); i++) {
        const struct recent_answer *answer = &answers->recent[i];
        if (answer->consent == COMMAND_APPROVED_ONCE && applies(answer, call) &&
            (call->arguments.count == answer->arguments.count ||
             goes_on_to_interpreter(answer, call)))
            out[count++] = answer->rule;
    }
    return count;
}

void exec_answers_clear(struct exec_answers *answers)
{
    for (size_t i = 0; i < COUNT_OF(answers->waiting); i++)
        strings_clear(&answers->waiting[i].asked.arguments);
    for (size_t i = 0; i < COUNT_OF(answers->recent); i++)
        strings_clear(&answers->recent[i].arguments);
    fd_close(&answers->supervisor);
}
