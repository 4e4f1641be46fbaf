/* A tunnel through the jail's proxy on standard input and output, as ssh's ProxyCommand. */
#include "cli/commands.h"

#include "base/base64.h"
#include "base/fd.h"
#include "base/thread.h"
#include "conf/parent_chain.h"
#include "proxy/http/message.h"

#include <signal.h>
#include <string.h>

enum {
    PIECE_BYTES = 32 * 1024
};

static bool copy(int from, int to)
{
    char piece[PIECE_BYTES];
    ssize_t length;
    while ((length = read(from, piece, sizeof piece)) > 0 &&
           fd_write_all(to, piece, (size_t)length))
        continue;
    return length == 0;
}

static void *copy_input(void *socket)
{
    int fd = *(int *)socket;
    copy(STDIN_FILENO, fd);
    shutdown(fd, SHUT_WR);
    return NULL;
}

static int reach_proxy(struct parent *proxy, struct error *err)
{
    const char *url = getenv("ALL_PROXY");
    if (!url || !parent_parse(span_of(url), proxy, err) || proxy->protocol != PARENT_HTTP ||
        !ip_is_loopback(&proxy->endpoint.host.address)) {
        error_set(err, "connect is for use in a jail, where ALL_PROXY names the proxy");
        return -1;
    }
    union socket_address address;
    socklen_t length =
        ip_to_socket_address(&proxy->endpoint.host.address, proxy->endpoint.port, &address);
    AUTO_CLOSE int fd = system_socket(address.any.sa_family, SOCK_STREAM);
    if (fd >= 0 && connect(fd, &address.any, length) == 0)
        return fd_take(&fd);
    error_set_errno(err, "cannot reach the proxy");
    return -1;
}

static bool ask_for_tunnel(int fd, const struct parent *proxy, const struct endpoint *target)
{
    char text[LARGER(ENDPOINT_TEXT_SIZE, 2 * LOGIN_PART_SIZE)];
    AUTO_BUFFER struct buffer request = {0};
    endpoint_format(target, text);
    buffer_format(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", text, text);
    if (proxy->has_login) {
        text_format(text, sizeof text, "%s:%s", proxy->user, proxy->password);
        buffer_add_text(&request, "Proxy-Authorization: Basic ");
        base64_encode(span_of(text), &request);
        buffer_add_text(&request, "\r\n");
    }
    buffer_add_text(&request, "\r\n");
    return !request.failed && fd_write_all(fd, buffer_span(&request).data, buffer_length(&request));
}

/* Byte by byte, so that what follows the head stays in the socket. */
static unsigned read_status(int fd)
{
    struct http_message response;
    AUTO_BUFFER struct buffer in = {0};
    enum parse_result result = PARSE_NEED_MORE;
    http_message_init(&response, HTTP_RESPONSE);
    for (char byte; result == PARSE_NEED_MORE && fd_read_exactly(fd, &byte, 1);) {
        buffer_add(&in, &byte, 1);
        result = http_read_head(&response, &in);
    }
    http_message_clear(&response);
    return result == PARSE_DONE ? response.parser.status_code : 0;
}

static bool tunnel(char *const *words, struct error *err)
{
    static int fd;
    struct endpoint target;
    struct parent proxy;
    if (!words[0] || !words[1] || words[2])
        return fail(err, "expected a host and a port");
    if (!host_parse(span_of(words[0]), &target.host, err) ||
        !port_parse(span_of(words[1]), &target.port, err) || (fd = reach_proxy(&proxy, err)) < 0)
        return false;
    if (!ask_for_tunnel(fd, &proxy, &target) || read_status(fd) != HTTP_STATUS_OK) {
        AUTO_BUFFER struct buffer page = {0};
        struct span why = fd_read_all(fd, &page) ? span_trim(buffer_span(&page)) : span_of("");
        return fail(err, "no tunnel: %.*s", (int)why.length, why.data);
    }
    pthread_t thread;
    return (thread_start(&thread, copy_input, &fd) && copy(fd, STDOUT_FILENO)) ||
           fail_errno(err, "the tunnel broke");
}

static int connect_through(const struct invocation *invocation)
{
    struct error err;
    signal(SIGPIPE, SIG_IGN);
    return command_status(tunnel(invocation->rest, &err), &err);
}

const struct command command_connect = {
    .name = "connect",
    .summary = "in a jail: join standard input and output to a host",
    .usage = "Usage: sandy-net connect HOST PORT\n"
             "\n"
             "For ssh's ProxyCommand on macOS, where connections are not captured.\n",
    .run = connect_through,
};
