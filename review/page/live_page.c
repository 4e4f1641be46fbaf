#include "review/page/live_page.h"

#include "review/page/page.h"
#include "review/page/web_server.h"

#include <llhttp.h>
#include <stdio.h>
#include <string.h>

struct ui {
    const struct live_page *page;
    struct live_log log;
    uv_idle_t reading;
};

static void read_on(uv_idle_t *handle)
{
    struct ui *ui = handle->data;
    if (!live_log_read(&ui->log))
        uv_idle_stop(handle);
}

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
static void send_state(struct ui *ui, struct web_response *response)
{
    json_t *jails = ui->page->list_jails(ui->page->owner);
    int64_t listed_at = time_monotonic_ms();
    for (size_t i = 0; i < json_array_size(jails); i++) {
        const char *log = json_string_value(json_object_get(json_array_get(jails, i), "log"));
        if (log && *log)
            live_log_add_jail(&ui->log, log);
    }
    live_log_check(&ui->log);
    if (live_log_read(&ui->log))
        uv_idle_start(&ui->reading, read_on);
    json_t *state = live_log_describe(&ui->log);
    json_object_set_new(state, "jails", jails);
    json_object_set_new(state, "jails_age_ms", json_integer(time_monotonic_ms() - listed_at));
    send_json(state, response);
}

static void send_view(struct ui *ui, struct span run, struct web_response *response)
{
    response->type = "application/json";
    struct activity *detail = run.length ? live_log_find_run(&ui->log, run) : NULL;
    if (live_log_is_searching(&ui->log))
        uv_idle_start(&ui->reading, read_on);
    view_write_live(ui->log.main->overview, &ui->page->scope, run, detail,
                    live_log_is_searching(&ui->log), &response->body);
}

static void forward_to_jail(const struct ui *ui, struct span body, struct web_response *response)
{
    struct error err;
    json_auto_t *request = json_loadb(body.data, body.length, 0, NULL);
    json_t *reply = ui->page->call_jail(ui->page->owner, request, &err);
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
        send_state(ui, response);
    } else if (is_get && span_equals(request->path, "/view")) {
        send_view(ui, span_of(""), response);
    } else if (is_get && span_starts_nocase(request->path, "/view/")) {
        send_view(ui, span_from(request->path, strlen("/view/")), response);
    } else if (!strcmp(request->method, "POST") && span_equals(request->path, "/order")) {
        forward_to_jail(ui, request->body, response);
    } else {
        response->status = HTTP_STATUS_NOT_FOUND;
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    uv_stop(handle->loop);
}

static void run_until_signalled(struct ui *ui, struct web_server *server)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    uv_signal_t handles[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(server->loop, &handles[i]);
        uv_signal_start(&handles[i], on_signal, numbers[i]);
    }
    uv_idle_init(server->loop, &ui->reading);
    ui->reading.data = ui;
    printf("http://127.0.0.1:%u/?token=%s\n", server->port, server->token);
    fflush(stdout);
    uv_run(server->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        uv_close((uv_handle_t *)&handles[i], NULL);
    uv_close((uv_handle_t *)&ui->reading, NULL);
    web_server_stop(server);
    uv_run(server->loop, UV_RUN_DEFAULT);
}

static bool serve(struct ui *ui, struct error *err)
{
    AUTO_BUFFER struct buffer policy = {0};
    page_write_policy(true, &policy);
    uv_loop_t loop;
    if (policy.failed || uv_loop_init(&loop) < 0)
        return fail_memory(err);
    struct web_server server = {&loop, answer, ui, buffer_span(&policy), .listener = -1};
    bool is_started = web_server_start(&server, ui->page->port, err);
    if (is_started)
        run_until_signalled(ui, &server);
    uv_loop_close(&loop);
    return is_started;
}

bool live_page_serve(const struct live_page *page, struct error *err)
{
    struct ui ui = {.page = page, .log.opener = page->logs};
    bool is_fine = live_log_open(&ui.log, err) && serve(&ui, err);
    live_log_clear(&ui.log);
    return is_fine;
}
