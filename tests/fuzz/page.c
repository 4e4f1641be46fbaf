/*
 * The server of `sandy-net ui`, over loopback. Only a request with the token and the server's own
 * name reaches the page, at most one a connection, and the answer is the same for any split.
 */
#include "fuzz.h"

#include "base/fd.h"
#include "review/page/web_server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>

#define TOKEN "00112233445566778899aabbccddeeff"

static void answer(void *count, const struct web_request *request, struct web_response *response)
{
    ++*(unsigned *)count;
    response->status = 200;
    buffer_add_span(&response->body, request->path);
    buffer_add_span(&response->body, request->body);
}

static int connect_to(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = system_socket(AF_INET, SOCK_STREAM);
    REQUIRE(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
            connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static void read_to_end(int fd, uv_loop_t *loop, struct buffer *response)
{
    char bytes[4096];
    for (ssize_t length; (length = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT));) {
        REQUIRE(length > 0 || errno == EAGAIN);
        buffer_add(response, bytes, (size_t)LARGER(length, 0));
        uv_run(loop, UV_RUN_NOWAIT);
    }
}

/* Returns how many requests reached the page. */
static unsigned exchange(struct span input, size_t piece, struct buffer *response)
{
    unsigned count = 0;
    uv_loop_t loop;
    struct web_server server = {&loop, answer, &count, span_of("default-src 'none'"),
                                .listener = -1};
    REQUIRE(uv_loop_init(&loop) == 0 && web_server_start(&server, 0, &(struct error){0}));
    AUTO_CLOSE int fd = connect_to(server.port);
    server.port = 8000; /* which the seeds name */
    memcpy(server.token, TOKEN, sizeof TOKEN);
    while (input.length) {
        struct span part = take_piece(&input, piece);
        REQUIRE(fd_write_all(fd, part.data, part.length));
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    REQUIRE(shutdown(fd, SHUT_WR) == 0);
    read_to_end(fd, &loop, response);
    web_server_stop(&server);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
    return count;
}

static bool holds(struct span text, const char *sought)
{
    return memmem(text.data, text.length, sought, strlen(sought));
}

void fuzz_page(struct span input)
{
    AUTO_BUFFER struct buffer at_once = {0};
    AUTO_BUFFER struct buffer in_pieces = {0};
    unsigned count = exchange(input, input.length, &at_once);
    REQUIRE(exchange(input, 1 + choice_from(input, input.length + 1), &in_pieces) == count);
    REQUIRE(count == span_starts_nocase(buffer_span(&at_once), "HTTP/1.1 200 "));
    REQUIRE(!count || (same_content(&at_once, &in_pieces) && holds(input, TOKEN) &&
                       (holds(input, "127.0.0.1:8000") || holds(input, "localhost:8000"))));
}
