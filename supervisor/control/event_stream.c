#include "supervisor/control/event_stream.h"

#include "base/fd.h"
#include "conf/values.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PIECE_BYTES = 32 * 1024,
    MOST_BYTES_FOR_DENIALS = 1 << 20,
    MOST_BYTES = 64 << 20,
    RETRY_MS = 20,
    LAST_WAIT_MS = 2000,
};

struct event_stream {
    uv_prepare_t before_sleep; /* first, so that closing it frees the stream */
    struct service *service;
    struct event_stream_owner owner;
    struct audit_observer observer;
    struct watch *watch;
    struct timer retry;
    json_t *told_questions;
    int fd;

    /* Under the audit log's lock, since records come from several threads. */
    struct buffer unsent;
    uint64_t dropped;
};

static void send_unsent(struct event_stream *stream)
{
    while (buffer_length(&stream->unsent)) {
        struct span rest = buffer_span(&stream->unsent);
        ssize_t sent =
            send(stream->fd, rest.data, SMALLER(rest.length, (size_t)PIECE_BYTES), MSG_NOSIGNAL);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR || errno == ENOBUFS || errno == ENOMEM))
            return;
        buffer_consume(&stream->unsent, sent < 0 ? rest.length : (size_t)sent);
    }
}

/* Whole lines only, so that one which does not fit spoils no other. */
static bool add_line(struct event_stream *stream, const struct buffer *line)
{
    if (!line->failed)
        buffer_add_span(&stream->unsent, buffer_span(line));
    bool is_added = !line->failed && !stream->unsent.failed;
    stream->unsent.failed = false;
    send_unsent(stream);
    return is_added;
}

static bool add_denial(struct event_stream *stream, const struct event *event)
{
    AUTO_BUFFER struct buffer line = {0};
    struct timespec now;
    send_unsent(stream);
    if (buffer_length(&stream->unsent) > MOST_BYTES_FOR_DENIALS)
        return false;
    clock_gettime(CLOCK_REALTIME, &now);
    buffer_add_text(&line, "{\"denial\":");
    event_format_start(stream->service->audit.run, &now, &line);
    event_format_fields(event, &line);
    if (stream->dropped)
        json_add_number(&line, "dropped", stream->dropped);
    buffer_add_text(&line, "}}\n");
    return add_line(stream, &line);
}

static void add_change(struct event_stream *stream, const struct event *event)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_text(&line, "{\"change\":{\"op\":");
    json_add_string(&line, event->op);
    json_add_text(&line, "value", event->rule);
    buffer_add_text(&line, "}}\n");
    add_line(stream, &line);
}

static void on_record(void *context, const struct event *event)
{
    struct event_stream *stream = context;
    bool is_change = event->kind == EVENT_POLICY && event->verdict == VERDICT_NONE && event->op;
    if (event_is_denial(event))
        stream->dropped = add_denial(stream, event) ? 0 : stream->dropped + 1;
    else if (is_change && value_lists("allow,deny,publish,host-port,reload", event->op))
        add_change(stream, event);
}

static bool was_told(const struct event_stream *stream, json_t *question)
{
    json_t *id = json_object_get(question, "id");
    for (size_t i = 0; i < json_array_size(stream->told_questions); i++)
        if (json_equal(json_object_get(json_array_get(stream->told_questions, i), "id"), id))
            return true;
    return false;
}

static void add_question(struct event_stream *stream, json_t *question)
{
    AUTO_BUFFER struct buffer line = {0};
    AUTO_FREE char *text = json_dumps(question, JSON_COMPACT);
    if (!text)
        return;
    buffer_format(&line, "{\"question\":%s}\n", text);
    add_line(stream, &line);
}

static void on_retry(void *owner)
{
    (void)owner; /* waking the loop is enough */
}

/* Questions open only in the loop, so a look before each of its sleeps finds them all at once. */
static void before_sleep(uv_prepare_t *handle)
{
    struct event_stream *stream = (struct event_stream *)handle;
    json_t *questions = stream->owner.list_questions(stream->owner.context);
    pthread_mutex_lock(&stream->service->audit.lock);
    for (size_t i = 0; i < json_array_size(questions); i++)
        if (!was_told(stream, json_array_get(questions, i)))
            add_question(stream, json_array_get(questions, i));
    send_unsent(stream);
    bool has_more = buffer_length(&stream->unsent);
    pthread_mutex_unlock(&stream->service->audit.lock);
    json_decref(stream->told_questions);
    stream->told_questions = questions;
    if (has_more)
        timer_start(&stream->retry, handle->loop, RETRY_MS, (struct waker){on_retry, stream});
}

static void on_input(void *owner)
{
    struct event_stream *stream = owner;
    ssize_t length = recv(stream->fd, &(char){0}, 1, 0);
    if (length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    watch_stop(&stream->watch);
    stream->owner.stop_jail(stream->owner.context);
}

struct event_stream *event_stream_open(struct service *service, int fd,
                                       struct event_stream_owner owner)
{
    AUTO_CLOSE int owned = fd;
    struct event_stream *stream = calloc(1, sizeof *stream);
    struct watch *watch =
        stream ? watch_start(&service->loop, fd, (struct waker){on_input, stream}) : NULL;
    if (!watch) {
        free(stream);
        return NULL;
    }
    *stream = (struct event_stream){.service = service,
                                    .owner = owner,
                                    .observer = {on_record, stream, NULL},
                                    .watch = watch,
                                    .fd = fd_take(&owned),
                                    .unsent.limit = MOST_BYTES};
    uv_prepare_init(&service->loop, &stream->before_sleep);
    uv_prepare_start(&stream->before_sleep, before_sleep);
    audit_add_observer(&service->audit, &stream->observer);
    return stream;
}

void event_stream_close(struct event_stream **closed)
{
    struct event_stream *stream = *closed;
    if (!stream)
        return;
    audit_remove_observer(&stream->service->audit, &stream->observer);
    while (buffer_length(&stream->unsent) &&
           poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, LAST_WAIT_MS) > 0)
        send_unsent(stream);
    watch_stop(&stream->watch);
    timer_stop(&stream->retry);
    fd_close(&stream->fd);
    buffer_clear(&stream->unsent);
    json_decref(stream->told_questions);
    uv_close((uv_handle_t *)&stream->before_sleep, handle_free);
    *closed = NULL;
}
