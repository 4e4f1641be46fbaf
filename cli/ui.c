#include "base/fd.h"
#include "cli/client.h"
#include "cli/logs.h"
#include "cli/web_server.h"
#include "conf/values.h"
#include "review/page/overview.h"
#include "review/page/page.h"
#include "supervisor/control/socket.h"

#include <llhttp.h>
#include <stdio.h>
#include <string.h>

struct ui {
    const struct invocation *invocation;
    struct reader reader;
    struct overview *overview;
};

static void send_json(json_t *value, struct web_response *response)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    response->status = HTTP_STATUS_OK;
    response->type = "application/json";
    response->body.failed |= !text;
    buffer_add_text(&response->body, text ? text : "");
    free(text);
}

/* The page fetches the view only when the version has changed. */
static void tell_state(struct ui *ui, struct web_response *response)
{
    const struct findings *findings = &ui->overview->findings;
    json_t *jails = client_list_awake(&ui->invocation->project);
    for (size_t i = 0; i < json_array_size(jails); i++) {
        const char *log = client_text(json_array_get(jails, i), "log");
        struct error err;
        if (*log && ui->reader.projects[0] && !reader_add_log(&ui->reader, log, &err))
            notice("%s", err.text);
    }
    reader_refresh(&ui->reader);
    overview_update(ui->overview);
    uint64_t version = findings->records + findings->count + findings->unlisted;
    send_json(json_pack("{s:I,s:o}", "version", (json_int_t)version, "jails", jails), response);
}

static json_t *pass_on(const struct project *project, json_t *order, struct error *err)
{
    const char *name = client_text(order, "jail");
    if (!value_lists("allow,deny,stop,answer", client_text(order, "op"))) {
        error_set(err, "unknown request");
        return NULL;
    }
    AUTO_CLOSE int fd =
        value_check_name(span_of(name), err) ? control_connect(project, name, err) : -1;
    json_auto_t *status = fd < 0 ? NULL : client_call(fd, json_pack("{s:s}", "op", "status"), err);
    if (status && !strcmp(client_text(status, "run"), client_text(order, "run")))
        return client_call(fd, json_incref(order), err);
    if (status)
        error_set(err, "that jail has ended, and another has its name");
    return NULL;
}

static void take_order(const struct ui *ui, struct span body, struct web_response *response)
{
    struct error err;
    json_auto_t *order = json_loadb(body.data, body.length, 0, NULL);
    json_t *reply = pass_on(&ui->invocation->project, order, &err);
    response->status = HTTP_STATUS_BAD_REQUEST;
    if (reply)
        send_json(reply, response);
    else
        buffer_add_text(&response->body, err.text);
}

static void answer(void *owner, const struct web_request *request, struct web_response *response)
{
    struct ui *ui = owner;
    bool is_get = !strcmp(request->method, "GET");
    response->status = HTTP_STATUS_OK;
    if (is_get && span_equals(request->path, "/")) {
        response->type = "text/html";
        page_write(span_of(""), &response->body);
    } else if (is_get && span_equals(request->path, "/state")) {
        tell_state(ui, response);
    } else if (is_get && span_equals(request->path, "/view")) {
        response->type = "application/json";
        overview_write(ui->overview, logs_title(ui->invocation), &response->body);
    } else if (!strcmp(request->method, "POST") && span_equals(request->path, "/order")) {
        take_order(ui, request->body, response);
    } else {
        response->status = HTTP_STATUS_NOT_FOUND;
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    uv_stop(handle->loop);
}

static void run_until_signalled(struct web_server *server)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    uv_signal_t handles[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(server->loop, &handles[i]);
        uv_signal_start(&handles[i], on_signal, numbers[i]);
    }
    printf("http://127.0.0.1:%u/?token=%s\n", server->port, server->token);
    fflush(stdout);
    uv_run(server->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        uv_close((uv_handle_t *)&handles[i], NULL);
    web_server_stop(server);
    uv_run(server->loop, UV_RUN_DEFAULT);
}

static bool serve(struct ui *ui, struct error *err)
{
    AUTO_BUFFER struct buffer policy = {0};
    page_write_policy(true, &policy);
    uv_loop_t loop;
    if (policy.failed || !(ui->overview = overview_new(&ui->reader)) || uv_loop_init(&loop) < 0)
        return fail_memory(err);
    struct web_server server = {&loop, answer, ui, buffer_span(&policy), .listener = -1};
    bool is_started = web_server_start(
        &server, (uint16_t)value_number(config_value(&ui->invocation->config, OPTION_PORT)), err);
    if (is_started)
        run_until_signalled(&server);
    uv_loop_close(&loop);
    return is_started;
}

static int show_ui(const struct invocation *invocation)
{
    struct ui ui = {invocation, .reader.follows = true};
    struct error err;
    bool is_fine = logs_open(&ui.reader, invocation, NULL, &err) && serve(&ui, &err);
    overview_free(ui.overview);
    reader_clear(&ui.reader);
    return command_status(is_fine, &err);
}

const struct command command_ui = {
    .name = "ui",
    .summary = "watch and steer all your jails in a browser",
    .usage = "Usage: sandy-net ui [OPTIONS] [FILE...]\n"
             "\n"
             "Prints a URL on loopback. Whoever has it can change what your jails may reach.\n"
             "Shows the logs of all projects, or the files named.\n",
    .run = show_ui,
};
