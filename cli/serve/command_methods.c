#include "cli/serve/command_methods.h"

#include "cli/serve/encoding.h"
#include "cli/serve/params.h"
#include "cli/serve/waiters.h"
#include "jail/builtins/builtins.h"

#include <signal.h>

enum {
    DEFAULT_MOST_OUTPUT = 1 << 20,
    DEFAULT_ROWS = 24,
    DEFAULT_COLUMNS = 80,
};

static const char *const stream_names[SERVED_CALL_OUTPUTS] = {"stdout", "stderr"};

/* A character that is cut off, by a read or by the cap, is not one that the command got wrong. */
static struct span ready_output(const struct served_call *served, size_t stream, bool has_ended)
{
    const struct served_call_output *output = &served->outputs[stream];
    struct span bytes = buffer_span(&output->kept);
    if (!served->is_base64 && (!has_ended || output->is_cut))
        bytes.length = encoding_whole_length(bytes);
    return bytes;
}

static void notify_output(struct server *server, struct served_call *served, bool has_ended)
{
    for (size_t stream = 0; stream < SERVED_CALL_OUTPUTS; stream++) {
        struct span bytes = ready_output(served, stream, has_ended);
        if (!bytes.length)
            continue;
        writer_notify(&server->writer, "output",
                      json_pack("{s:I,s:s,s:o}", "process", (json_int_t)served->process, "stream",
                                stream_names[stream], "data",
                                encoding_to_json(bytes, served->is_base64)));
        buffer_consume(&served->outputs[stream].kept, bytes.length);
    }
}

void command_methods_report(struct server *server, struct served_call *served)
{
    notify_output(server, served, false);
    waiters_review(server, served, NULL);
}

static void conclude_exec(struct server *server, struct served_call *served, json_t *result)
{
    bool is_whole = true;
    for (size_t stream = 0; stream < SERVED_CALL_OUTPUTS; stream++)
        is_whole &= !json_object_set_new(
            result, stream_names[stream],
            encoding_to_json(ready_output(served, stream, true), served->is_base64));
    writer_answer(&server->writer, served->id, is_whole ? json_incref(result) : NULL);
}

static void conclude_spawn(struct server *server, struct served_call *served, json_t *result)
{
    notify_output(server, served, true);
    json_object_set_new(result, "process", json_integer((json_int_t)served->process));
    writer_notify(&server->writer, "exit", json_incref(result));
    waiters_review(server, served, result ? result : json_null());
    if (json_array_size(server->ended) == SERVER_ENDED_PROCESSES)
        json_array_remove(server->ended, 0);
    json_array_append(server->ended, result);
}

static bool read_words(struct request *request, struct call_order *order)
{
    const char *text = params_text(request, "command");
    bool is_read =
        (text ? strings_add_all(&order->command, (const char *[]){"/bin/sh", "-c", text, NULL})
              : params_add_texts(request, "command", &order->command)) &&
        params_add_texts(request, "unset", &order->unset);
    const char *name;
    json_t *value;
    json_object_foreach(params_get(request, "env"), name, value) is_read =
        is_read && strings_adopt(&order->set, text_new("%s=%s", name, json_string_value(value)));
    if (!is_read)
        return request_fail_memory(request);
    /* Or a client that may only run some programs could write any file. */
    return !builtins_include(order->command.items[0]) ||
           request_fail(request, FAULT_PARAMS, "%s is not a program", order->command.items[0]);
}

static bool start_command(struct server *server, struct request *request,
                          struct served_call *served)
{
    struct call_order order = {
        .timeout_ms = params_timeout_ms(request, 0),
        .has_terminal = params_flag(request, "tty"),
        .rows = (uint16_t)params_count(request, "rows", DEFAULT_ROWS),
        .columns = (uint16_t)params_count(request, "columns", DEFAULT_COLUMNS),
    };
    served->is_base64 = params_use_base64(request);
    bool is_read = read_words(request, &order) &&
                   encoding_read_param(request, "stdin", served->is_base64, &served->input.unsent);
    if (!is_read)
        served_call_free(served);
    bool is_started = is_read && server_start_call(server, request, served, order);
    if (is_started)
        served_call_send_input(served, !served->process || params_get(request, "stdin"));
    strings_clear(&order.command);
    strings_clear(&order.set);
    strings_clear(&order.unset);
    return is_started;
}

bool method_exec(struct server *server, struct request *request)
{
    uint64_t most_output = params_count(request, "max_output", DEFAULT_MOST_OUTPUT);
    if (most_output > SERVED_CALL_MOST_KEPT_BYTES)
        return request_fail(request, FAULT_LIMIT,
                            "max_output of exec may be at most %d (%d MiB); spawn has no limit",
                            SERVED_CALL_MOST_KEPT_BYTES, SERVED_CALL_MOST_KEPT_BYTES >> 20);
    struct served_call *served = served_call_new();
    if (!served)
        return request_fail_memory(request);
    served->most_output = most_output;
    served->conclude = conclude_exec;
    return start_command(server, request, served);
}

bool method_spawn(struct server *server, struct request *request)
{
    struct served_call *served = served_call_new();
    if (!served)
        return request_fail_memory(request);
    served->most_output = params_count(request, "max_output", UINT64_MAX);
    served->conclude = conclude_spawn;
    served->process = server->last_process + 1;
    if (!start_command(server, request, served))
        return false;
    writer_answer(&server->writer, request->id,
                  json_pack("{s:I}", "process", (json_int_t)++server->last_process));
    return true;
}

/* Sets *found to NULL for a process that has ended. */
static bool find_process(const struct server *server, struct request *request,
                         struct served_call **found)
{
    uint64_t number = params_count(request, "process", 0);
    if (!number || number > server->last_process)
        return request_fail(request, FAULT_PARAMS, "there is no process %llu",
                            (unsigned long long)number);
    TAILQ_FOREACH (*found, &server->calls, link)
        if ((*found)->process == number)
            break;
    return true;
}

bool method_send(struct server *server, struct request *request)
{
    struct served_call *served;
    size_t length = json_string_length(params_get(request, "data"));
    if (!find_process(server, request, &served))
        return false;
    if (!served || served->input.has_end || served->input.is_broken)
        return length ? request_fail(request, FAULT_REFUSED, "%s",
                                     served ? "the command's input is closed"
                                            : "the command has ended")
                      : server_acknowledge(server, request);
    struct served_call_input *input = &served->input;
    if (!waiters_check_room(server, request) || !server_check_input_room(server, request, length) ||
        !encoding_read_param(request, "data", served->is_base64, &input->unsent))
        return false;
    uint64_t offset = input->taken + buffer_length(&input->unsent);
    served_call_send_input(served, params_flag(request, "close"));
    bool is_added =
        offset ? waiters_add(server, request, served, offset) : server_acknowledge(server, request);
    waiters_review(server, served, NULL);
    return is_added;
}

bool method_signal(struct server *server, struct request *request)
{
    struct served_call *served;
    if (!find_process(server, request, &served))
        return false;
    if (served && params_signal(request) == SIGKILL)
        served_call_kill(served);
    else if (served && !served_call_signal(served, params_signal(request)))
        return request_fail(request, FAULT_LIMIT, "the command has not taken its earlier signals");
    return server_acknowledge(server, request);
}

bool method_resize(struct server *server, struct request *request)
{
    struct served_call *served;
    if (!find_process(server, request, &served))
        return false;
    if (served && !served->has_terminal)
        return request_fail(request, FAULT_PARAMS, "the process was spawned without tty");
    if (served)
        served_call_resize(served, (uint16_t)params_count(request, "rows", 0),
                           (uint16_t)params_count(request, "columns", 0));
    return server_acknowledge(server, request);
}

bool method_wait(struct server *server, struct request *request)
{
    struct served_call *served;
    if (!find_process(server, request, &served))
        return false;
    if (served)
        return waiters_check_room(server, request) && waiters_add(server, request, served, 0);
    for (size_t i = 0; i < json_array_size(server->ended); i++) {
        json_t *result = json_array_get(server->ended, i);
        if (json_equal(json_object_get(result, "process"), params_get(request, "process"))) {
            writer_answer(&server->writer, request->id, json_incref(result));
            return true;
        }
    }
    return request_fail(request, FAULT_PARAMS,
                        "the process has ended, and only the last %d results are kept",
                        SERVER_ENDED_PROCESSES);
}

/* A command's request is answered when the jail has taken the order to kill it. */
bool method_cancel(struct server *server, struct request *request)
{
    json_t *id = params_get(request, "id");
    bool is_found = waiters_refuse(server, id, FAULT_CANCELLED, "the request was cancelled");
    struct served_call *served;
    TAILQ_FOREACH (served, &server->calls, link) {
        if (!json_equal(id, served->id))
            continue;
        served_call_kill(served);
        is_found = served->is_cancelled = true;
    }
    writer_answer(&server->writer, request->id, json_pack("{s:b}", "cancelled", is_found));
    return true;
}
