/* Prints the IPv4 address that c-ares finds for a name. */
#include <sys/select.h>

#define CARES_NO_DEPRECATED
#include <ares.h>
#include <arpa/inet.h>
#include <stdio.h>

static void on_answer(void *result, int status, int timeouts, struct ares_addrinfo *found)
{
    (void)timeouts;
    *(int *)result = status;
    puts(status ? ares_strerror(status)
                : inet_ntoa(((struct sockaddr_in *)found->nodes->ai_addr)->sin_addr));
}

int main(int argc, char **argv)
{
    ares_channel channel;
    int result = -1;
    if (argc != 2 || ares_init(&channel) != ARES_SUCCESS)
        return 2;
    ares_getaddrinfo(channel, argv[1], NULL, &(struct ares_addrinfo_hints){0}, on_answer, &result);
    while (result < 0) {
        fd_set readers = {0};
        fd_set writers = {0};
        select(ares_fds(channel, &readers, &writers), &readers, &writers, NULL,
               &(struct timeval){.tv_sec = 1});
        ares_process(channel, &readers, &writers);
    }
    return result != ARES_SUCCESS;
}
