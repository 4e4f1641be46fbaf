/*
 * listener continue|look COMMAND...
 * Runs a command with no jail, but with a seccomp listener that hears each call that makes a file.
 * `continue` only lets the call go ahead, so it shows what the notification itself costs. `look`
 * adds the least that a record needs: it reads the name, and looks at the file before and after.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SET_FLAGS SECCOMP_IOW(4, __u64)
#define SYNCHRONOUS_WAKE_UP 1UL

static int listener;
static bool looks;
static sem_t has_listener;

/* The command has this process's working directory. */
static void look(const struct seccomp_notif *call)
{
    static char name[NAME_MAX + 1];
    struct stat status;
    void *address;
    lstat(name, &status);
    memcpy(&address, &call->data.args[1], sizeof address);
    process_vm_readv((pid_t)call->pid, &(struct iovec){name, NAME_MAX}, 1,
                     &(struct iovec){address, NAME_MAX}, 1, 0);
    lstat(name, &status);
}

static void *answer_calls(void *unused)
{
    sem_wait(&has_listener);
    ioctl(listener, SET_FLAGS, SYNCHRONOUS_WAKE_UP);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0 && errno != ENOENT)
            return unused;
        if (looks)
            look(&call);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
}

static bool load_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool is_loaded = filter &&
                     !seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(openat), 1,
                                       SCMP_A2(SCMP_CMP_MASKED_EQ, O_CREAT, O_CREAT)) &&
                     !seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(mkdirat), 0) &&
                     !seccomp_load(filter) && (listener = seccomp_notify_fd(filter)) >= 0;
    return is_loaded && sem_post(&has_listener) == 0;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    looks = argc > 1 && !strcmp(argv[1], "look");
    if (argc < 3 || sem_init(&has_listener, 0, 0) < 0 ||
        pthread_create(&thread, NULL, answer_calls, NULL) || !load_filter()) {
        fputs("usage: listener continue|look COMMAND..., where seccomp notification works\n",
              stderr);
        return 2;
    }
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : 1;
}
