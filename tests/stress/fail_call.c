/*
 * A library to preload. It starts a tracer that lists the program's system calls, or fails one.
 *
 * CALL_LIST names a file that gets a line "THREAD CALL TURN" for each call. With DOOMED_CALL set to
 * such a line and DOOMED_ERRNO to a number, that call fails, and only it is listed.
 *
 * strace would fail the Nth call of every process at once, so that the supervisor's failure hides
 * init's. Here a thread is named by descent: "s" is the supervisor, "s1" the first thread or
 * process that it makes. Starting from a constructor leaves the loader's calls out. The tracer goes
 * away after the failure, or when init ends, because LeakSanitizer cannot work under one.
 *
 * The calls of a process that starts a program count again once that has set its name. From then on
 * init is "i", the file guard "g", the PAC process "p" and a container's runner "r". What init's
 * descendants start is the workload, and what the runner starts is the engine: neither is traced.
 * With AFTER_INIT set, the calls that count are those after init's end.
 */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_THREADS = 64,
    MOST_CALLS = 1024,
    CALL_STOP = SIGTRAP | 0x80,
};

struct thread {
    pid_t id;
    char name[16];
    unsigned children, turns[MOST_CALLS];
    bool is_doomed, is_loading, has_new_name;
};

static struct thread threads[MOST_THREADS];
static size_t thread_count;
static bool is_counting;

static long trace(int request, pid_t id, unsigned long address, unsigned long data)
{
    return syscall(SYS_ptrace, request, id, address, data);
}

#if defined(__x86_64__)
#define RESULT_REGISTER rax
static void cancel_call(pid_t id)
{
    trace(PTRACE_POKEUSER, id, __builtin_offsetof(struct user_regs_struct, orig_rax), -1UL);
}
#elif defined(__aarch64__)
#define RESULT_REGISTER regs[0]
static void cancel_call(pid_t id)
{
    struct iovec none = {&(int){-1}, sizeof(int)};
    trace(PTRACE_SETREGSET, id, NT_ARM_SYSTEM_CALL, (unsigned long)&none);
}
#endif

static void set_error(pid_t id, unsigned long code)
{
    struct user_regs_struct registers;
    struct iovec all = {&registers, sizeof registers};
    trace(PTRACE_GETREGSET, id, NT_PRSTATUS, (unsigned long)&all);
    registers.RESULT_REGISTER = -code;
    trace(PTRACE_SETREGSET, id, NT_PRSTATUS, (unsigned long)&all);
}

static struct thread *thread_for(pid_t id)
{
    for (size_t i = 0; i < thread_count; i++)
        if (threads[i].id == id)
            return &threads[i];
    if (thread_count == MOST_THREADS)
        abort();
    threads[thread_count].id = id;
    return &threads[thread_count++];
}

static void take_name(struct thread *thread)
{
    static const char prefix[] = "sandy-net-";
    char path[32];
    char name[16] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", thread->id);
    int fd = open(path, O_RDONLY);
    if (read(fd, name, sizeof name - 1) > 0 && !strncmp(name, prefix, strlen(prefix))) {
        snprintf(thread->name, sizeof thread->name, "%c", name[strlen(prefix)]);
        memset(thread->turns, 0, sizeof thread->turns);
    }
    close(fd);
}

static void on_call(struct thread *thread, int list)
{
    const char *doomed = getenv("DOOMED_CALL");
    const char *code = getenv("DOOMED_ERRNO");
    if (thread->is_doomed && code) {
        set_error(thread->id, strtoul(code, NULL, 10));
        _exit(0);
    }
    struct __ptrace_syscall_info call = {0};
    trace(PTRACE_GET_SYSCALL_INFO, thread->id, sizeof call, (unsigned long)&call);
    if (thread->has_new_name && thread->name[0] == 's')
        take_name(thread);
    thread->is_loading &= !thread->has_new_name;
    thread->has_new_name = call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_prctl &&
                           call.entry.args[0] == PR_SET_NAME;
    if (!is_counting || thread->is_loading || thread->has_new_name ||
        call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr >= MOST_CALLS)
        return;
    char line[64];
    snprintf(line, sizeof line, "%s %u %u", thread->name, (unsigned)call.entry.nr,
             ++thread->turns[call.entry.nr]);
    thread->is_doomed = doomed && !strcmp(line, doomed);
    if (thread->is_doomed)
        cancel_call(thread->id);
    if (thread->is_doomed || !doomed)
        dprintf(list, "%s\n", line);
}

/* A new thread can stop before its parent reports it. Then it waits here for its name. */
static void on_birth(struct thread *parent)
{
    unsigned long id = 0;
    trace(PTRACE_GETEVENTMSG, parent->id, 0, (unsigned long)&id);
    size_t known = thread_count;
    struct thread *child = thread_for((pid_t)id);
    char name[sizeof child->name];
    snprintf(name, sizeof name, "%.12s%c", parent->name, '0' + ++parent->children);
    memcpy(child->name, name, sizeof name);
    if (known == thread_count)
        trace(PTRACE_SYSCALL, child->id, 0, 0);
}

static void on_stop(struct thread *thread, int status, int list)
{
    int event = status >> 16;
    int pending = event || WSTOPSIG(status) == CALL_STOP ? 0 : WSTOPSIG(status);
    if (WSTOPSIG(status) == CALL_STOP)
        on_call(thread, list);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        on_birth(thread);
    thread->is_loading |= event == PTRACE_EVENT_EXEC;
    bool is_foreign = thread->is_loading && (thread->name[0] == 'i' || thread->name[0] == 'r');
    if (thread->name[0])
        trace(is_foreign ? PTRACE_DETACH : PTRACE_SYSCALL, thread->id, 0, (unsigned long)pending);
}

static _Noreturn void follow(pid_t program, int attached)
{
    const char *path = getenv("CALL_LIST");
    int list = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    unsigned long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    thread_for(program)->name[0] = 's';
    if (list < 0 || setsid() < 0 || trace(PTRACE_SEIZE, program, 0, options) < 0 ||
        trace(PTRACE_INTERRUPT, program, 0, 0) < 0 || write(attached, "", 1) != 1)
        _exit(1);
    is_counting = !getenv("AFTER_INIT");
    int status;
    for (pid_t id; (id = waitpid(-1, &status, __WALL)) > 0;) {
        bool is_init = !strcmp(thread_for(id)->name, "i");
        if (WIFSTOPPED(status))
            on_stop(thread_for(id), status, list);
        else if (is_init && is_counting)
            break;
        else
            is_counting |= is_init;
    }
    _exit(0);
}

/* The tracer is a grandchild, so that the program has no child that it does not know. */
__attribute__((constructor)) static void start_tracer(void)
{
    pid_t program = getpid();
    int ends[2];
    unsetenv("LD_PRELOAD");
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for Yama */
    if (pipe(ends) < 0)
        abort();
    if (fork() == 0) {
        if (fork() == 0)
            follow(program, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    wait(NULL);
    /* Not read, which the test would take for the program's first call. */
    char attached;
    if (readv(ends[0], &(struct iovec){&attached, 1}, 1) != 1)
        abort();
    close(ends[0]);
}
