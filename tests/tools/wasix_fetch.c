/* A module that asks web.test for /hello through WASIX, the sockets of wasmer, and prints the
 * answer. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __wasm__
#define WASIX(name) __attribute__((import_module("wasix_32v1"), import_name(name)))
#else
#define WASIX(name)
#endif

enum {
    FAMILY_IPV4 = 1,
    TYPE_STREAM = 1,
    PROTOCOL_TCP = 6,
};

struct address {
    uint8_t family, padding, bytes[16];
};

struct endpoint {
    uint8_t family, padding;
    uint16_t port;
    uint8_t bytes[106];
};

WASIX("resolve")
int wasix_resolve(const char *name, size_t length, int port, struct address *found, size_t room,
                  size_t *count);
WASIX("sock_open") int wasix_open(int family, int type, int protocol, int *fd);
WASIX("sock_connect") int wasix_connect(int fd, const struct endpoint *to);

int main(void)
{
    static const char request[] = "GET /hello HTTP/1.0\r\nHost: web.test\r\n\r\n";
    struct address found;
    struct endpoint to = {FAMILY_IPV4, .port = 80};
    size_t count = 0;
    int fd;
    if (wasix_resolve("web.test", strlen("web.test"), 0, &found, 1, &count) || !count)
        return 3;
    memcpy(to.bytes, found.bytes, sizeof found.bytes);
    if (wasix_open(FAMILY_IPV4, TYPE_STREAM, PROTOCOL_TCP, &fd) || wasix_connect(fd, &to) ||
        write(fd, request, strlen(request)) < 0)
        return 4;
    char answer[1024];
    for (ssize_t length; (length = read(fd, answer, sizeof answer)) > 0;)
        fwrite(answer, 1, (size_t)length, stdout);
    return 0;
}
