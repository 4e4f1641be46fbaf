#include "cli/serve/change_methods.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/serve/change_work.h"
#include "cli/serve/encoding.h"
#include "cli/serve/params.h"
#include "cli/serve/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    PIECE_BYTES = 64 * 1024,
    MOST_PART_BYTES = 32 << 20,
};

static bool read_paths(const struct project *project, struct request *request,
                       struct strings *paths)
{
    json_t *given = params_get(request, "paths");
    /* A list that a filter has emptied must not stand for all changes. */
    if (given && !json_array_size(given))
        return request_fail(request, FAULT_PARAMS,
                            "paths is empty; leave it out to take all changes");
    for (size_t i = 0; i < json_array_size(given); i++) {
        char path[PATH_MAX];
        const char *text = json_string_value(json_array_get(given, i));
        if (!*text)
            return request_fail(request, FAULT_PARAMS, "a path is empty");
        if (!text_format(path, sizeof path, "%s%s%s", *text == '/' ? "" : project->directory,
                         *text == '/' ? "" : "/", text))
            return request_fail(request, FAULT_PARAMS, "a path is too long");
        if (!strings_add(paths, path))
            return request_fail_memory(request);
    }
    return true;
}

static bool check_idle(const struct server *server, struct request *request)
{
    const struct served_call *served = TAILQ_FIRST(&server->calls);
    char which[48] = "";
    if (served && served->process)
        text_format(which, sizeof which, ", such as process %llu",
                    (unsigned long long)served->process);
    return !served ||
           request_fail(request, FAULT_BUSY,
                        "%s must restart a jail with --overlay, and %zu calls are running%s; "
                        "wait for them, or end them",
                        request->method, server->call_count, which);
}

/* A jail whose last check has failed may have left something that must not reach the host. */
static bool stop_jail(struct server *server, struct request *request)
{
    int status = served_jail_stop(&server->jail, server_listener(server));
    server->earlier_status = status ? status : server->earlier_status;
    return !status || status == EXIT_DENIED ||
           request_fail(request, FAULT_ENDED,
                        "the jail has ended with status %d; nothing was changed", status);
}

static _Noreturn void work(const struct server *server, const struct change_order *order,
                           int output)
{
    /* The client's Ctrl-C must not cut an apply short; this process is waited for. */
    if (setsid() < 0 || dup2(output, STDOUT_FILENO) < 0 || dup2(STDERR_FILENO, STDIN_FILENO) < 0)
        _exit(EXIT_REFUSED);
    system_close_from(STDERR_FILENO + 1);
    signal(SIGPIPE, SIG_IGN);
    _exit(change_work_do(server->invocation, order));
}

static bool begin(struct server *server, struct request *request, enum change_action action)
{
    struct pending_review *review = &server->review;
    AUTO_STRINGS struct strings paths = {0};
    bool restarts =
        action != CHANGE_WORK_DIFF && config_flag(&server->invocation->config, OPTION_OVERLAY);
    int ends[2];
    if (!read_paths(&server->invocation->project, request, &paths) ||
        (restarts && !(check_idle(server, request) && stop_jail(server, request))))
        return false;
    if (!system_pipe(ends))
        return request_fail(request, FAULT_INTERNAL, "cannot make a pipe: %s", strerror(errno));
    AUTO_CLOSE int own_end = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    pid_t child = serve_signals_fork();
    if (child == 0)
        work(server, &(struct change_order){action, &paths, params_flag(request, "force")},
             far_end);
    if (child < 0)
        return request_fail(request, FAULT_INTERNAL, "cannot start a process: %s", strerror(errno));
    *review = (struct pending_review){child, fd_take(&own_end), json_incref(request->id), action,
                                      .restarts = restarts};
    for (size_t i = 0; i < CHANGE_PARTS; i++)
        review->parts[i].limit = MOST_PART_BYTES;
    return true;
}

bool method_diff(struct server *server, struct request *request)
{
    return begin(server, request, CHANGE_WORK_DIFF);
}

bool method_apply(struct server *server, struct request *request)
{
    return begin(server, request, CHANGE_WORK_APPLY);
}

bool method_discard(struct server *server, struct request *request)
{
    return begin(server, request, CHANGE_WORK_DISCARD);
}

/* False at the end. A part that has grown too large is left `failed`, with what fitted. */
static bool read_piece(struct pending_review *review)
{
    char piece[PIECE_BYTES];
    ssize_t length = read(review->pipe, piece, sizeof piece);
    for (struct span rest = {piece, (size_t)LARGER(length, 0)};
         rest.length && review->part < CHANGE_PARTS;) {
        size_t taken = strnlen(rest.data, rest.length);
        buffer_add(&review->parts[review->part], rest.data, taken);
        review->part += taken < rest.length;
        rest = span_from(rest, SMALLER(taken + 1, rest.length));
    }
    return length > 0 || (length < 0 && errno == EINTR);
}

static json_t *list_changes(const struct pending_review *review, bool wants_refused)
{
    json_auto_t *changes = json_array();
    struct span line;
    for (struct span rest = buffer_span(&review->parts[CHANGE_PART_LIST]);
         span_next_word(&rest, "\n", &line);) {
        json_auto_t *change = json_loadb(line.data, line.length, 0, NULL);
        if (!change || (json_is_string(json_object_get(change, "reason")) == wants_refused &&
                        json_array_append(changes, change) < 0))
            return NULL;
    }
    return json_incref(changes);
}

static json_t *make_result(const struct pending_review *review)
{
    const struct buffer *patch = &review->parts[CHANGE_PART_PATCH];
    struct span text = buffer_span(patch);
    text.length = encoding_whole_length(text);
    if (review->action == CHANGE_WORK_DIFF)
        return json_pack("{s:o,s:o,s:b}", "changes", list_changes(review, false), "patch",
                         encoding_to_text(text), "truncated", patch->failed);
    if (review->action == CHANGE_WORK_APPLY)
        return json_pack("{s:o,s:o,s:b}", "applied", list_changes(review, false), "refused",
                         list_changes(review, true), "restarted", review->restarts);
    return json_pack("{s:b}", "restarted", review->restarts);
}

static void answer(struct writer *writer, const struct pending_review *review, int status)
{
    struct span said = buffer_span(&review->parts[CHANGE_PART_ERROR]);
    bool is_too_long = review->parts[CHANGE_PART_LIST].failed;
    struct error err;
    if (!status && !is_too_long) {
        writer_answer(writer, review->id, make_result(review));
        return;
    }
    if (!status)
        error_set(&err, "it is done, but the list of changes is longer than %d MiB",
                  MOST_PART_BYTES >> 20);
    else if (said.length)
        error_set(&err, "%.*s", (int)said.length, said.data);
    else
        error_set(&err, "the process that was to do it has ended with status %d", status);
    writer_refuse(writer, review->id, status ? FAULT_REFUSED : FAULT_LIMIT, err.text,
                  json_pack("{s:b}", "restarted", review->restarts));
}

/* The work is done either way, so a jail that does not start again ends `serve` after the answer.
 */
static bool restart(struct server *server)
{
    struct error err;
    if (served_jail_start(&server->jail, server->signals, &err))
        return true;
    notice("cannot start the jail again%s%s", *err.text ? ": " : "", err.text);
    served_jail_stop(&server->jail, server_listener(server));
    server->earlier_status = EXIT_REFUSED;
    return false;
}

static void finish(struct server *server, bool may_restart)
{
    struct pending_review *review = &server->review;
    int status = 0;
    fd_close(&review->pipe);
    while (waitpid(review->child, &status, 0) < 0 && errno == EINTR)
        continue;
    review->restarts = review->restarts && may_restart && restart(server);
    answer(&server->writer, review, exit_status_of(status));
    json_decref(review->id);
    for (size_t i = 0; i < CHANGE_PARTS; i++)
        buffer_clear(&review->parts[i]);
    *review = (struct pending_review){0};
}

bool change_methods_hear(struct server *server)
{
    if (read_piece(&server->review))
        return false;
    finish(server, true);
    return true;
}

void change_methods_end(struct server *server)
{
    if (!server->review.child)
        return;
    while (read_piece(&server->review))
        continue;
    finish(server, false);
}
