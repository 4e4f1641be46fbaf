#include "cli/call.h"

#include "base/base64.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"
#include "cli/call_narrowings.h"
#include "cli/client.h"

#include <errno.h>
#include <string.h>

/* The jail remembers them, so that `ask` can refuse to use one. */
static json_t *list_terminals(const struct call_order *order)
{
    json_t *devices = json_array();
    struct stat status;
    for (int i = 0; i < CALL_STREAMS; i++) {
        int fd = order->has_terminal ? i : order->streams[i];
        if (isatty(fd) && fstat(fd, &status) == 0)
            json_array_append_new(devices, json_integer((json_int_t)status.st_rdev));
    }
    return devices;
}

static bool replace_secrets_in_word(int control, char *word, struct error *err)
{
    AUTO_BUFFER struct buffer encoded = {.limit = 120 * 1024};
    AUTO_BUFFER struct buffer replaced = {0};
    base64_encode(span_of(word), &encoded);
    if (encoded.failed)
        return fail(err, "an argument is too long to be searched for the jail's secrets");
    json_auto_t *reply = client_call(control,
                                     json_pack("{s:s,s:s%}", "op", "disguise", "value",
                                               buffer_span(&encoded).data, buffer_length(&encoded)),
                                     err);
    if (!reply)
        return false;
    if (!base64_decode(span_of(client_text(reply, "value")), &replaced) ||
        buffer_length(&replaced) != strlen(word))
        return fail(err, "the jail has not searched the arguments for its secrets");
    memcpy(word, buffer_span(&replaced).data, buffer_length(&replaced));
    return true;
}

bool call_replace_secrets(int control, json_t *reply, const struct call_order *order,
                          struct error *err)
{
    const struct strings *lists[] = {&order->command, &order->set};
    for (size_t l = 0; json_integer_value(json_object_get(reply, "secrets")) && l < COUNT_OF(lists);
         l++)
        for (size_t i = 0; i < lists[l]->count; i++)
            if (*lists[l]->items[i] && !replace_secrets_in_word(control, lists[l]->items[i], err))
                return false;
    return true;
}

static json_t *announce(int control, const char *op, const struct call_order *order,
                        struct error *err)
{
    char name[256];
    const char *program = order->command.items[0];
    json_t *request = json_pack("{s:s,s:o,s:s,s:O*}", "op", op, "terminals", list_terminals(order),
                                "value", text_escape(name, sizeof name, program, strlen(program)),
                                "narrowings", order->narrowings);
    json_object_update(request, order->extras);
    return client_call(control, request, err);
}

static bool is_simple(const struct call_order *order)
{
    return order->directory && !order->needs_directory && !order->set.count &&
           !order->unset.count && !order->empties_environment && !order->timeout_ms &&
           !order->is_background && !order->has_terminal && !json_array_size(order->narrowings);
}

/* Such a jail takes the control connection itself, and knows only the simple request. */
static bool connect_to_old_jail(struct call *call, const struct call_order *order,
                                struct error *err)
{
    if (!is_simple(order))
        return fail(err, "the jail was started by an older sandy-net, whose exec has no options");
    json_auto_t *status = client_call(call->control, json_pack("{s:s}", "op", "status"), err);
    json_auto_t *reply = status && call_replace_secrets(call->control, status, order, err)
                             ? announce(call->control, "exec", order, err)
                             : NULL;
    call->is_simple = true;
    if (reply)
        call->socket = fd_take(&call->control);
    return reply;
}

static bool connect_to_jail(struct call *call, const struct call_order *order, struct error *err)
{
    json_auto_t *reply = announce(call->control, "call", order, err);
    if (!reply)
        return !strcmp(err->text, "unknown request") && connect_to_old_jail(call, order, err);
    call->is_accepted = true;
    call->number = (unsigned)json_integer_value(json_object_get(reply, "call"));
    return (fd_receive_packet(call->control, &(char){0}, 1, &call->socket) ||
            fail_errno(err, "cannot reach the jail")) &&
           call_replace_secrets(call->control, reply, order, err);
}

static void add_item(struct buffer *items, int letter, const char *text)
{
    if (letter)
        buffer_add_u8(items, (unsigned)letter);
    buffer_add(items, text, strlen(text) + 1);
}

static void add_items(struct buffer *items, int letter, const struct strings *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        add_item(items, letter, texts->items[i]);
}

static void write_items(const struct call_order *order, struct buffer *items)
{
    add_items(items, CALL_WORD, &order->command);
    add_items(items, CALL_SET, &order->set);
    add_items(items, CALL_UNSET, &order->unset);
    if (order->directory)
        add_item(items, order->needs_directory ? CALL_DIRECTORY : CALL_DIRECTORY_IF_THERE,
                 order->directory);
    if (order->empties_environment)
        add_item(items, CALL_EMPTY_ENVIRONMENT, "");
    if (order->is_background)
        add_item(items, CALL_IS_BACKGROUND, "");
    if (order->has_terminal)
        buffer_format(items, "%c%u%c", CALL_TERMINAL, (unsigned)order->rows << 16 | order->columns,
                      '\0');
    buffer_format(items, "%c%llu%c", CALL_TIMEOUT_MS, (unsigned long long)order->timeout_ms, '\0');
}

static bool send_order(const struct call *call, const struct call_order *order, struct error *err)
{
    AUTO_BUFFER struct buffer items = {.limit = CALL_MOST_REQUEST_BYTES};
    if (!call->is_simple) {
        write_items(order, &items);
    } else {
        add_item(&items, 0, order->directory);
        add_items(&items, 0, &order->command);
    }
    if (items.failed)
        return fail(err, "the command and its variables take more than %d MiB",
                    CALL_MOST_REQUEST_BYTES >> 20);
    AUTO_CLOSE int file = system_memory_file("command");
    if (file < 0 || !fd_write_all(file, buffer_span(&items).data, buffer_length(&items)) ||
        lseek(file, 0, SEEK_SET) < 0)
        return fail_errno(err, "cannot hand the command to the jail");
    /* If the jail has refused the call meanwhile, call_hear finds out why. */
    bool is_sent = true;
    for (int fd = 0; is_sent && fd < CALL_STREAMS; fd++)
        is_sent =
            fd_send_packet(call->socket, &(int){order->is_closed[fd] ? CALL_STREAM_CLOSED : fd},
                           sizeof fd, order->has_terminal ? -1 : order->streams[fd]);
    return (is_sent && fd_send_packet(call->socket,
                                      &(int){call->is_simple ? CALL_SIMPLE_REQUEST : CALL_REQUEST},
                                      sizeof(int), file)) ||
           errno == EPIPE || errno == ECONNRESET ||
           fail_errno(err, "cannot hand the command to the jail");
}

void call_fail(struct call *call, const struct error *err)
{
    call->end = (struct call_report){CALL_REPORT_ENDED, .status = EXIT_REFUSED};
    text_format(call->end.error, sizeof call->end.error, "%s", err->text);
    call->has_ended = true;
    call->ended_ms = call->began_ms ? time_monotonic_ms() : 0;
    fd_close(&call->socket);
}

bool call_announce(struct call *call, int control, const struct call_order *order)
{
    struct error err = {.text = "the command is empty"};
    *call = CALL_NONE;
    call->control = control;
    call->began_ms = time_monotonic_ms();
    json_auto_t *narrowings = call_narrowings_expand(order->narrowings, order->project, &err);
    struct call_order expanded = *order;
    expanded.narrowings = narrowings;
    if (narrowings && order->command.count && connect_to_jail(call, &expanded, &err))
        return true;
    call_fail(call, &err);
    return false;
}

bool call_start(struct call *call, const struct call_order *order)
{
    struct error err;
    if (send_order(call, order, &err))
        return true;
    call_fail(call, &err);
    return false;
}

/* A peer that has closed with packets unread causes one ECONNRESET, before those that it sent. */
static bool receive(const struct call *call, struct call_report *report, int *fd)
{
    *report = (struct call_report){.type = CALL_REPORT_ENDED};
    if (call->is_simple)
        return fd_receive_packet(call->socket, &report->status, sizeof report->status, fd);
    return fd_receive_packet(call->socket, report, sizeof *report, fd) ||
           (errno == ECONNRESET && fd_receive_packet(call->socket, report, sizeof *report, fd));
}

enum call_report_type call_hear(struct call *call)
{
    struct call_report report;
    AUTO_CLOSE int fd = -1;
    if (!receive(call, &report, &fd)) {
        call_fail(call, &(struct error){.text = "the jail ended before the command did, or the "
                                                "process that waited for it there was killed"});
        return CALL_REPORT_ENDED;
    }
    if (report.type == CALL_REPORT_TERMINAL && call->terminal < 0)
        call->terminal = fd_take(&fd);
    call->has_started |= report.type == CALL_REPORT_STARTED || call->is_simple;
    if (report.type == CALL_REPORT_ENDED) {
        report.error[sizeof report.error - 1] = '\0';
        call->end = report;
        call->has_ended = true;
        call->ended_ms = time_monotonic_ms();
    }
    return (enum call_report_type)report.type;
}

void call_signal(const struct call *call, int number)
{
    (void)!fd_send_packet(call->socket, &number, sizeof number, -1);
}

static void add_error(json_t *result, const char *text)
{
    char shown[2 * sizeof((struct error){0}).text];
    if (*text && !json_object_get(result, "error"))
        json_object_set_new(
            result, "error",
            json_string(text_escape(shown, sizeof shown, text, strcspn(text, "\n"))));
}

static void add_records(const struct call *call, json_t *result)
{
    struct error err;
    json_auto_t *records =
        client_call(call->control, json_pack("{s:s}", "op", "call-records"), &err);
    if (!records) {
        error_prefix(&err, "its denials are not known");
        add_error(result, err.text);
        return;
    }
    json_object_del(records, "ok");
    json_object_update(result, records);
}

json_t *call_finish(struct call *call, bool with_records)
{
    if (!call->is_simple && call->socket >= 0)
        call_signal(call, CALL_RELEASE);
    json_t *result = json_pack("{s:b,s:i,s:b,s:[],s:I}", "started", call->has_started, "status",
                               call->end.status, "timed_out", call->end.timed_out, "denials", "ms",
                               (json_int_t)(call->ended_ms - call->began_ms));
    add_error(result, call->end.error);
    if (call->number)
        json_object_set_new(result, "call", json_integer(call->number));
    if (with_records && call->is_accepted)
        add_records(call, result);
    else if (with_records && call->is_simple)
        add_error(result, "the jail was started by an older sandy-net, which lists no denials");
    return result;
}

void call_close(struct call *call)
{
    fd_close(&call->socket);
    fd_close(&call->terminal);
    fd_close(&call->control);
}

bool call_check_narrowings(int control, json_t *narrowings, const struct project *project,
                           struct error *err)
{
    json_t *expanded = call_narrowings_expand(narrowings, project, err);
    json_auto_t *reply =
        expanded
            ? client_call(control,
                          json_pack("{s:s,s:o}", "op", "check-narrowings", "narrowings", expanded),
                          err)
            : NULL;
    return reply;
}
