/*
 * tls_load full|resumed COUNT HOST PORT: makes COUNT TLS connections, 32 at once, verifies
 * the server, and fetches /hello on each. With `resumed`, a client offers its last session.
 * Prints the connections a second, and the milliseconds until all 32 had their first response.
 * The clients are processes, because threads would wait for OpenSSL's locks.
 */
#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    AT_ONCE = 32
};

struct shared {
    atomic_long left;
    atomic_int unanswered;
    double all_answered_at;
};

struct client {
    const char *host;
    struct addrinfo *server;
    SSL_CTX *context;
    SSL_SESSION *session;
    bool resumes;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void exchange(SSL *ssl, const char *host)
{
    char text[1024];
    int length = snprintf(text, sizeof text, "GET /hello HTTP/1.1\r\nHost: %s\r\n\r\n", host);
    if (SSL_write(ssl, text, length) != length)
        errx(1, "cannot send the request");
    memset(text, 0, sizeof text);
    for (int used = 0; !strstr(text, "hello from"); used += length)
        if ((length = SSL_read(ssl, text + used, (int)sizeof text - used - 1)) <= 0)
            errx(1, "the answer stops after '%s'", text);
}

static void fetch(struct client *client)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, client->server->ai_addr, client->server->ai_addrlen) < 0)
        err(1, "connect");
    SSL *ssl = SSL_new(client->context);
    if (!ssl || !SSL_set_fd(ssl, fd) || !SSL_set_tlsext_host_name(ssl, client->host) ||
        !X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl), client->host, 0) ||
        !SSL_set_session(ssl, client->session) || SSL_connect(ssl) != 1)
        errx(1, "the handshake has failed");
    exchange(ssl, client->host);
    SSL_SESSION_free(client->session);
    client->session = client->resumes ? SSL_get1_session(ssl) : NULL;
    SSL_shutdown(ssl);
    SSL_free(ssl);
    close(fd);
}

static _Noreturn void work(struct client *client, struct shared *shared, int gate)
{
    alarm(60);
    if (read(gate, &(char){0}, 1) != 0)
        err(1, "read");
    fetch(client);
    if (--shared->unanswered == 0)
        shared->all_answered_at = now();
    while (shared->left-- > 0)
        fetch(client);
    _exit(0);
}

int main(int argc, char **argv)
{
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct client client = {.context = SSL_CTX_new(TLS_client_method())};
    if (argc != 5 || getaddrinfo(argv[3], argv[4], &hints, &client.server))
        errx(2, "usage: tls_load full|resumed COUNT HOST PORT");
    client.host = argv[3];
    client.resumes = !strcmp(argv[1], "resumed");
    int gate[2];
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || pipe(gate) < 0 || !client.context ||
        !SSL_CTX_set_default_verify_file(client.context) ||
        !SSL_CTX_set1_groups_list(client.context, "X25519:P-256"))
        errx(1, "cannot start");
    SSL_CTX_set_verify(client.context, SSL_VERIFY_PEER, NULL);
    long count = strtol(argv[2], NULL, 10);
    shared->left = count - AT_ONCE;
    shared->unanswered = AT_ONCE;
    for (int i = 0; i < AT_ONCE; i++) {
        pid_t pid = fork();
        if (pid < 0)
            err(1, "fork");
        if (pid == 0) {
            close(gate[1]);
            work(&client, shared, gate[0]);
        }
    }
    double start = now();
    close(gate[1]);
    for (int status; wait(&status) > 0;)
        if (status)
            return 1;
    printf("%f %f\n", (double)count / (now() - start), 1000 * (shared->all_answered_at - start));
    return 0;
}
