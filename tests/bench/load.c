/*
 * load fetch|hold COUNT ADDRESS PORT [AUTHORITY [FIELD]]: makes COUNT connections, 32 at once, and
 * fetches /hello on each. With an authority it sends CONNECT first, with the header field if given.
 * Prints the connections a second. `hold` leaves them open until its input ends.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    AT_ONCE = 32
};

static struct addrinfo *server;
static char tunnel_request[512];
static atomic_long left;
static bool holds;

static void exchange(int fd, const char *request, const char *ending)
{
    char answer[1024] = "";
    if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0)
        err(1, "send");
    for (size_t used = 0; !strstr(answer, ending);) {
        ssize_t length = recv(fd, answer + used, sizeof answer - used - 1, 0);
        if (length <= 0)
            errx(1, "the answer stops after '%s'", answer);
        used += (size_t)length;
    }
    if (!strstr(answer, " 200 "))
        errx(1, "%s", answer);
}

static void *work(void *unused)
{
    while (left-- > 0) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 30},
                   sizeof(struct timeval));
        if (connect(fd, server->ai_addr, server->ai_addrlen) < 0)
            err(1, "connect");
        if (tunnel_request[0])
            exchange(fd, tunnel_request, "\r\n\r\n");
        exchange(fd, "GET /hello HTTP/1.1\r\nHost: web.test\r\n\r\n", "from web.test\n");
        if (!holds)
            close(fd);
    }
    return unused;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    if (argc < 5 || getaddrinfo(argv[3], argv[4], &hints, &server))
        errx(2, "usage: load fetch|hold COUNT ADDRESS PORT [AUTHORITY [FIELD]]");
    if (argc > 5)
        snprintf(tunnel_request, sizeof tunnel_request,
                 "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s%s\r\n", argv[5], argv[5],
                 argc > 6 ? argv[6] : "", argc > 6 ? "\r\n" : "");
    long count = strtol(argv[2], NULL, 10);
    left = count;
    holds = !strcmp(argv[1], "hold");
    pthread_t threads[AT_ONCE];
    double start = now();
    for (size_t i = 0; i < AT_ONCE; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            errx(1, "cannot start a thread");
    for (size_t i = 0; i < AT_ONCE; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (double)count / (now() - start));
    fflush(stdout);
    while (holds && getchar() != EOF)
        continue;
    return 0;
}
