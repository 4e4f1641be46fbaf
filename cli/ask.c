#include "cli/client.h"
#include "cli/jail_list.h"

#include "base/fd.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    LOOK_AGAIN_MS = 200
};

static bool send_answer(int fd, const char *host, const char *choice, struct error *err)
{
    json_auto_t *reply = client_call(
        fd, json_pack("{s:s,s:s,s:s}", "op", "answer", "host", host, "value", choice), err);
    return reply;
}

/* A workload that shares this terminal could read the answer, or make the terminal give one. */
static bool check_terminal(const struct project *project, struct error *err)
{
    if (!isatty(STDIN_FILENO))
        return fail(
            err, "there is no terminal to ask on; give the answer as in `sandy-net ask HOST once`");
    struct stat own;
    json_auto_t *jails = jail_list(project, false);
    for (size_t i = 0; fstat(STDIN_FILENO, &own) == 0 && i < json_array_size(jails); i++) {
        json_t *terminals = json_object_get(json_array_get(jails, i), "terminals");
        for (size_t t = 0; t < json_array_size(terminals); t++)
            if (json_integer_value(json_array_get(terminals, t)) == (json_int_t)own.st_rdev)
                return fail(err, "the jail %s can use this terminal; answer in another",
                            client_text(json_array_get(jails, i), "name"));
    }
    return true;
}

static void put_question(json_t *question, bool is_command)
{
    if (is_command)
        printf("The jail wants to run %s\n  %s\nIt is %s.\n"
               "Allow it [o]nce, lift that for this [r]un, or [n]ot? ",
               client_text(question, "exe"), client_text(question, "command"),
               client_text(question, "detail"));
    else
        printf("%s wants to reach %s:%lld\nAllow it [o]nce, for this [r]un, [a]lways, or [n]ot? ",
               client_text(question, "exe"), client_text(question, "host"),
               json_integer_value(json_object_get(question, "port")));
    fflush(stdout);
}

/* NULL at the end of the input. */
static const char *read_choice(json_t *question)
{
    static const char *const choices[] = {"once", "run", "always", "no"};
    for (;;) {
        tcflush(STDIN_FILENO, TCIFLUSH); /* an answer must follow its question */
        put_question(question, json_object_get(question, "command"));
        char line[64];
        if (!fgets(line, sizeof line, stdin))
            return NULL;
        for (size_t i = 0; i < COUNT_OF(choices); i++)
            if (line[0] == choices[i][0])
                return choices[i];
    }
}

static bool converse(int fd, struct error *err)
{
    notice("waiting for questions; Ctrl-C ends this");
    do {
        json_auto_t *status = client_call(fd, json_pack("{s:s}", "op", "status"), err);
        json_t *question = json_array_get(json_object_get(status, "questions"), 0);
        const char *choice = question ? read_choice(question) : "";
        if (!choice)
            break;
        if (question && !send_answer(fd, client_text(question, "host"), choice, err))
            notice("%s", err->text);
    } while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, LOOK_AGAIN_MS) == 0);
    return true;
}

static bool list_questions(int fd, struct error *err)
{
    json_auto_t *status = client_call(fd, json_pack("{s:s}", "op", "status"), err);
    json_t *questions = json_object_get(status, "questions");
    for (size_t i = 0; i < json_array_size(questions); i++)
        command_print_json(json_incref(json_array_get(questions, i)));
    return status;
}

static int ask(const struct invocation *invocation)
{
    struct error err;
    char **words = invocation->rest;
    AUTO_CLOSE int fd = client_connect(invocation, &err);
    if (fd < 0)
        return command_status(false, &err);
    if (config_flag(&invocation->config, OPTION_JSON))
        return command_status(list_questions(fd, &err), &err);
    if (words[0])
        return command_status(send_answer(fd, words[0], words[1] ? words[1] : "", &err), &err);
    return command_status(check_terminal(&invocation->project, &err) && converse(fd, &err), &err);
}

const struct command command_ask = {
    .name = "ask",
    .summary = "answer the questions of a jail that runs with --ask",
    .usage = "Usage: sandy-net ask [OPTIONS] [HOST once|run|always|no]\n"
             "\n"
             "With no answer given, puts each question as it comes, until the jail ends.\n"
             "For a command, HOST is as --json lists it, such as command/1.\n",
    .run = ask,
};
