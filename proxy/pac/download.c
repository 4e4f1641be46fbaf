#include "proxy/pac/download.h"

#include "proxy/tls/layer.h"

#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_REDIRECTS = 5
};

PRINTF_LIKE(2, 3)
static enum parse_result give_up(struct pac_download *download, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(download->error.text, sizeof download->error.text, format, args);
    va_end(args);
    return PARSE_INVALID;
}

static void close_connection(struct pac_download *download)
{
    lookup_cancel(&download->lookup);
    attempts_clear(&download->attempts);
    stream_close(&download->stream);
    http_message_clear(&download->response);
    download->attempts.count = download->attempts.started = 0;
}

static void look_up_server(struct pac_download *download)
{
    resolver_find(download->proxy->resolver, &download->url.server.host, &download->lookup,
                  download->waker);
}

void pac_download_start(struct pac_download *download, struct proxy *proxy, const char *url,
                        struct waker waker)
{
    *download = (struct pac_download){
        .proxy = proxy, .waker = waker, .script.limit = PAC_MOST_SCRIPT_BYTES};
    timer_start(&download->deadline, proxy->loop, proxy->settings.policy->connect_timeout_ms,
                waker);
    if (pac_url_parse(span_of(url), &download->url, &download->error))
        look_up_server(download);
}

static void await_response(struct pac_download *download)
{
    http_message_clear(&download->response);
    http_message_init(&download->response, HTTP_RESPONSE);
    download->response.drops_framing = true;
}

static enum parse_result send_request(struct pac_download *download)
{
    const struct pac_url *url = &download->url;
    union socket_address own;
    if (getsockname(download->stream->fd, &own.any, &(socklen_t){sizeof own}) == 0)
        ip_from_socket_address(&own.any, &download->own_address, NULL);
    if (url->is_https && !tls_start_client(download->stream, proxy_trust_context(download->proxy),
                                           &url->server.host, span_of("")))
        return give_up(download, "cannot start TLS");
    struct endpoint server = url->server;
    char host[ENDPOINT_TEXT_SIZE];
    if (server.port == (url->is_https ? HTTPS_PORT : HTTP_PORT))
        server.port = 0;
    buffer_format(&download->stream->out,
                  "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sandy-net\r\nAccept: */*\r\n"
                  "Connection: close\r\n\r\n",
                  url->path, endpoint_format(&server, host));
    await_response(download);
    return PARSE_NEED_MORE;
}

static enum parse_result connect_to_server(struct pac_download *download)
{
    const struct answer *answer = &download->lookup.answer;
    if (download->lookup.waiting)
        return PARSE_NEED_MORE;
    if (!answer->count)
        return give_up(download, "cannot look the name up: %s", gai_strerror(answer->error));
    if (!download->attempts.count)
        attempts_start(&download->attempts, download->proxy->loop, answer,
                       download->url.server.port, download->waker);
    enum io result = attempts_step(&download->attempts, &download->stream, &(struct ip){0});
    if (result == IO_WAIT)
        return PARSE_NEED_MORE;
    attempts_clear(&download->attempts);
    return result == IO_DONE
               ? send_request(download)
               : give_up(download, "cannot connect: %s", strerror(download->attempts.error));
}

static enum parse_result follow_redirect(struct pac_download *download, struct span location)
{
    struct pac_url *url = &download->url;
    bool was_https = url->is_https;
    char base[ENDPOINT_TEXT_SIZE + sizeof url->path + 16] = "";
    char server[ENDPOINT_TEXT_SIZE];
    if (span_starts_nocase(location, "//")) {
        text_format(base, sizeof base, "%s:", was_https ? "https" : "http");
    } else if (!span_starts_nocase(span_from(location, span_find(location, ":/?")), ":")) {
        url->path[strcspn(url->path, "?")] = '\0';
        int kept =
            span_starts_nocase(location, "/") ? 0 : (int)(strrchr(url->path, '/') + 1 - url->path);
        text_format(base, sizeof base, "%s://%s%.*s", was_https ? "https" : "http",
                    endpoint_format(&url->server, server), kept, url->path);
    }
    AUTO_FREE char *whole = text_new("%s%.*s", base, (int)location.length, location.data);
    if (++download->redirects > MOST_REDIRECTS)
        return give_up(download, "the server redirects more than %d times", MOST_REDIRECTS);
    if (!whole || !pac_url_parse(span_of(whole), url, &download->error))
        return give_up(download, "the server redirects to no usable URL");
    if (was_https && !url->is_https)
        return give_up(download, "the server redirects from https to http");
    close_connection(download);
    look_up_server(download);
    return connect_to_server(download);
}

static enum parse_result read_body(struct pac_download *download)
{
    struct http_message *response = &download->response;
    struct buffer *in = &download->stream->in;
    if (response->framing == HTTP_BODY_CHUNKED)
        return http_copy_chunks(response, in, &download->script);
    bool has_length = response->framing == HTTP_BODY_LENGTH;
    size_t length = has_length ? (size_t)SMALLER(buffer_length(in), response->content_length)
                               : buffer_length(in);
    buffer_add(&download->script, buffer_span(in).data, length);
    buffer_consume(in, length);
    response->content_length -= has_length ? length : 0;
    return (has_length ? !response->content_length : download->stream->ended) ? PARSE_DONE
                                                                              : PARSE_NEED_MORE;
}

static enum parse_result use_input(struct pac_download *download)
{
    struct http_message *response = &download->response;
    enum parse_result result;
    while ((result = http_read_head(response, &download->stream->in)) == PARSE_DONE &&
           response->parser.status_code < HTTP_STATUS_OK)
        await_response(download);
    unsigned status = response->parser.status_code;
    struct span location;
    if (result == PARSE_DONE && status / 100 == 3 &&
        http_find_field(response, "Location", &location))
        return follow_redirect(download, location);
    if (result == PARSE_DONE && status != HTTP_STATUS_OK)
        return give_up(download, "the server answered %u", status);
    if (result == PARSE_DONE)
        result = read_body(download);
    if (download->script.failed)
        return give_up(download, "it is larger than 4 MiB");
    return result == PARSE_INVALID ? give_up(download, "bad answer (%s)", response->problem)
                                   : result;
}

enum parse_result pac_download_step(struct pac_download *download)
{
    if (download->deadline.expired)
        return give_up(download, "no answer within the --connect-timeout");
    enum parse_result result = download->stream ? PARSE_NEED_MORE : connect_to_server(download);
    while (result == PARSE_NEED_MORE && download->stream) {
        struct stream *stream = download->stream;
        enum io io = stream_flush(stream);
        io = io == IO_DONE ? stream_fill(stream) : io;
        if (io == IO_WAIT)
            break;
        unsigned redirects = download->redirects;
        result = use_input(download);
        if (result == PARSE_NEED_MORE && io != IO_DONE && redirects == download->redirects)
            return give_up(download, "%s", tls_describe_failure(stream));
    }
    stream_watch(download->stream);
    return result;
}

void pac_download_clear(struct pac_download *download)
{
    close_connection(download);
    timer_stop(&download->deadline);
    buffer_clear(&download->script);
    download->proxy = NULL;
}
