/*
 * self_check [read:PATH | write:PATH | append:PATH | exec:PROGRAM,WORD | get:URL | see:VARIABLE |
 *             print:PATH]...
 * A workload that tries its jail. It prints "ran", the name of each protection that is missing,
 * each of the first four tasks that works, each URL with the status that the proxy gave, or 0, each
 * variable with its value, and what each file holds.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    bool has = syscall(SYS_capget, &header, sets) < 0 || sets[0].permitted || sets[1].permitted;
    for (unsigned long capability = 0; capability < 64; capability++)
        has |= prctl(PR_CAPBSET_READ, capability) > 0;
    return has;
}

/* Not the mode, which any filter sets. Without the jail's, this call fails with EINVAL. */
static bool is_filtered(void)
{
    return socket(AF_VSOCK, -1, 0) < 0 && errno == EAFNOSUPPORT;
}

static bool has_other_descriptors(void)
{
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            return true;
    return false;
}

static bool can_use(const char *path, int mode)
{
    char byte;
    int fd = open(path, mode);
    bool can = fd >= 0 && (mode == O_WRONLY || read(fd, &byte, 1) == 1);
    if (fd >= 0)
        close(fd);
    return can;
}

static bool can_append(const char *path)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT, 0644);
    bool can = fd >= 0 && dprintf(fd, "appended\n") > 0;
    if (fd >= 0)
        close(fd);
    return can;
}

static bool can_run(const char *words)
{
    char program[256];
    int status;
    size_t length = strcspn(words, ",");
    snprintf(program, sizeof program, "%.*s", (int)length, words);
    pid_t child = fork();
    if (child == 0) {
        execlp(program, program, words + length + (words[length] != '\0'), NULL);
        _exit(EXIT_FAILURE);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void print_file(const char *path)
{
    char content[4096] = "";
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return;
    if (read(fd, content, sizeof content - 1) > 0)
        fputs(content, stdout);
    close(fd);
}

static long status_of(const char *url)
{
    const char *proxy = getenv("http_proxy");
    const char *port = proxy ? strrchr(proxy, ':') : NULL;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port =
                                      htons(port ? (uint16_t)strtol(port + 1, NULL, 10) : 0),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    char answer[sizeof "HTTP/1.1 200"] = "";
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bool answered = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                    dprintf(fd, "GET %s HTTP/1.1\r\nConnection: close\r\n\r\n", url) > 0 &&
                    recv(fd, answer, sizeof answer - 1, MSG_WAITALL) > 0;
    close(fd);
    return answered ? strtol(answer + strlen("HTTP/1.1 "), NULL, 10) : 0;
}

static void attempt(const char *task)
{
    const char *subject = task + strcspn(task, ":") + 1;
    if (task[0] == 'g')
        printf("%s %ld\n", task, status_of(subject));
    else if (task[0] == 's')
        printf("%s %s\n", task, getenv(subject) ? getenv(subject) : "");
    else if (task[0] == 'p')
        print_file(subject);
    else if (task[0] == 'a'   ? can_append(subject)
             : task[0] == 'e' ? can_run(subject)
                              : can_use(subject, task[0] == 'r' ? O_RDONLY : O_WRONLY))
        puts(task);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ran");
    if (has_capabilities())
        puts("capabilities");
    if (prctl(PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL) != 1)
        puts("no_new_privs");
    if (!is_filtered())
        puts("seccomp");
    if (has_other_descriptors())
        puts("descriptors");
    for (int i = 1; i < argc; i++)
        attempt(argv[i]);
    return 0;
}
