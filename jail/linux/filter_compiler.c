/*
 * The seccomp filters. This program runs at build time and prints them as C arrays, so a
 * launch pays neither for loading libseccomp nor for compiling.
 *
 * Only equality and masked comparisons are used (GHSA-4q85-33p6-j5g6), and an argument that the
 * kernel reads as an int is compared in its low 32 bits only.
 */
#include "jail/linux/allowed_calls.h"
#include "jail/linux/call_end.h"
#include "jail/linux/filter.h"
#include "jail/linux/refused_calls.h"
#include "jail/linux/writing_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/mount.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    /* removexattrat. Later calls get ENOSYS until someone has read what they do. */
    LAST_REVIEWED_CALL = 466,
    SOCKET_FAMILIES_CHECKED = 64,
};

/* isatty uses this from glibc 2.42 on. Its structure is in a header that clashes with glibc's. */
#define TCGETS_2 _IOC(_IOC_READ, 'T', 0x2A, 44)

/* Their arguments are out of a filter's sight. On ENOSYS, programs use the older calls. */
static const char *const absent[] = {"clone3", "io_uring_setup", "io_uring_enter",
                                     "io_uring_register"};

static void check(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "filter_compiler: %s failed (%d)\n", what, result);
        exit(EXIT_FAILURE);
    }
}

static struct scmp_arg_cmp int_is(unsigned argument, uint64_t value)
{
    return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value);
}

static struct scmp_arg_cmp has_bit(unsigned argument, uint64_t bit)
{
    return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bit, bit);
}

static void answer(scmp_filter_ctx filter, const char *call, uint32_t action, unsigned count,
                   const struct scmp_arg_cmp *conditions)
{
    int number = seccomp_syscall_resolve_name(call);
    check(number == __NR_SCMP_ERROR ? -EINVAL : 0, call);
    check(seccomp_rule_add_array(filter, action, number, count, conditions), call);
}

static void answer_if(scmp_filter_ctx filter, const char *call, unsigned error,
                      struct scmp_arg_cmp condition)
{
    answer(filter, call, SCMP_ACT_ERRNO(error), 1, &condition);
}

static void answer_all(scmp_filter_ctx filter, const char *names, uint32_t action)
{
    char call[32];
    for (int used; sscanf(names, "%31s%n", call, &used) == 1; names += used)
        answer(filter, call, action, 0, NULL);
}

static void add_jail_rules(scmp_filter_ctx filter)
{
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        answer(filter, absent[i], SCMP_ACT_ERRNO(ENOSYS), 0, NULL);

    for (unsigned family = 0; family < SOCKET_FAMILIES_CHECKED; family++) {
        if (family == AF_UNIX || family == AF_INET || family == AF_INET6 || family == AF_NETLINK)
            continue;
        answer_if(filter, "socket", EAFNOSUPPORT, int_is(0, family));
        answer_if(filter, "socketpair", EAFNOSUPPORT, int_is(0, family));
    }
}

/* A later flag can ask for a mount namespace without the jail's mounts. */
static void add_nesting_jail_rules(scmp_filter_ctx filter)
{
    const uint64_t reviewed = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                              CLONE_SYSVSEM | CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS |
                              CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET |
                              CLONE_NEWTIME;
    add_jail_rules(filter);
    answer_all(filter, NEWER_MOUNT_CALLS, SCMP_ACT_ERRNO(ENOSYS));
    for (uint64_t bit = 1; bit; bit <<= 1)
        if (!(bit & reviewed))
            answer_if(filter, "unshare", EINVAL, has_bit(0, bit));
}

static void answer_forbidden(scmp_filter_ctx filter, uint32_t action)
{
    answer_all(filter, FORBIDDEN_CALLS, action);
    for (size_t i = 0; i < COUNT_OF(forbidden_ioctls); i++) {
        struct scmp_arg_cmp request = int_is(1, forbidden_ioctls[i]);
        answer(filter, "ioctl", action, 1, &request);
    }
}

/* Every other kind of namespace needs a capability, which only a user namespace could give. */
static void answer_refused(scmp_filter_ctx filter, uint32_t action)
{
    struct scmp_arg_cmp makes_one = has_bit(0, CLONE_NEWUSER);
    answer(filter, "clone", action, 1, &makes_one);
    answer(filter, "unshare", action, 1, &makes_one);
    answer_all(filter, NAMESPACE_CALLS " " NEWER_MOUNT_CALLS, action);
    answer_forbidden(filter, action);
}

static void add_no_namespace_rules(scmp_filter_ctx filter)
{
    answer_refused(filter, SCMP_ACT_ERRNO(EPERM));
}

static void add_forbidding_rules(scmp_filter_ctx filter)
{
    answer_forbidden(filter, SCMP_ACT_ERRNO(EPERM));
}

/* A call that this architecture lacks, or that this libseccomp does not know, stays unlisted. */
static void answer_each(scmp_filter_ctx filter, const char *names, uint32_t action)
{
    char call[32];
    for (int used; sscanf(names, "%31s%n", call, &used) == 1; names += used)
        if (seccomp_syscall_resolve_name(call) >= 0)
            answer(filter, call, action, 0, NULL);
}

static void allow_if(scmp_filter_ctx filter, const char *call, struct scmp_arg_cmp condition)
{
    answer(filter, call, SCMP_ACT_ALLOW, 1, &condition);
}

/* Threads, but no processes. */
static void add_common_outside_rules(scmp_filter_ctx filter)
{
    static const unsigned long requests[] = {FIONREAD, TCGETS, TCGETS_2, SECCOMP_IOCTL_NOTIF_RECV,
                                             SECCOMP_IOCTL_NOTIF_SEND};
    answer_each(filter, CALLS_OF_BOTH, SCMP_ACT_ALLOW);
    answer_each(filter, CALLS_WITH_FALLBACKS, SCMP_ACT_ERRNO(ENOSYS));
    allow_if(filter, "prlimit64", int_is(0, 0));
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        allow_if(filter, "ioctl", int_is(1, requests[i]));
#ifdef __SANITIZE_ADDRESS__ /* the leak check stops threads with these */
    answer_each(filter, "clone ptrace open getdents", SCMP_ACT_ALLOW);
#else
    allow_if(filter, "clone", has_bit(0, CLONE_THREAD));
#endif
}

static void add_supervisor_rules(scmp_filter_ctx filter)
{
    static const unsigned families[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
    static const unsigned long requests[] = {
        FIONBIO,      FIOCLEX,     TIOCGPGRP,   TIOCSPGRP,    SIOCOUTQ,
        SIOCGIFINDEX, SIOCGIFNAME, SIOCGIFCONF, SIOCGIFFLAGS,
    };
    add_common_outside_rules(filter);
    answer_each(filter, CALLS_OF_SUPERVISOR, SCMP_ACT_ALLOW);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        allow_if(filter, "socket", int_is(0, families[i]));
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        allow_if(filter, "ioctl", int_is(1, requests[i]));
    /* Before Linux 6.2, Landlock lets a file that may only be read be emptied in this way. */
    allow_if(filter, "openat", SCMP_CMP(2, SCMP_CMP_MASKED_EQ, O_TRUNC, 0));
    answer_if(filter, "openat", EACCES, has_bit(2, O_TRUNC));
    answer_each(filter, "openat2", SCMP_ACT_ERRNO(ENOSYS));
}

static void add_pac_script_rules(scmp_filter_ctx filter)
{
    answer_each(filter, CALLS_OF_PAC_SCRIPT, SCMP_ACT_ALLOW);
}

static void add_file_guard_rules(scmp_filter_ctx filter)
{
    add_common_outside_rules(filter);
    answer_each(filter, CALLS_OF_FILE_GUARD, SCMP_ACT_ALLOW);
    allow_if(filter, "sched_setaffinity", int_is(0, 0));
    allow_if(filter, "fsconfig", int_is(1, FSCONFIG_CMD_RECONFIGURE));
    allow_if(filter, "ioctl", int_is(1, NOTIFY_SET_FLAGS));
    allow_if(filter, "ioctl", int_is(1, SECCOMP_IOCTL_NOTIF_ADDFD));
    allow_if(filter, "ioctl", int_is(1, SECCOMP_IOCTL_NOTIF_ID_VALID));
}

/*
 * Signal-driven I/O on a terminal signals whichever group is in its foreground, the user's shell
 * included. nginx stops if FIOASYNC fails, so that reports success and does nothing.
 */
static void add_async_rules(scmp_filter_ctx filter)
{
    answer_if(filter, "ioctl", 0, int_is(1, FIOASYNC));
    struct scmp_arg_cmp setting_async[] = {int_is(1, F_SETFL), has_bit(2, O_ASYNC)};
    answer(filter, "fcntl", SCMP_ACT_ERRNO(EPERM), COUNT_OF(setting_async), setting_async);
}

/*
 * See init/program_barrier.h. The seal against execution came with Linux 6.3, and does not hold for
 * huge pages. On ENOSYS, programs use a file in /dev/shm instead.
 */
static void add_memory_program_rules(scmp_filter_ctx filter)
{
    const uint64_t huge_pages = 4;
    const uint64_t never_executable = 8;
    answer_if(filter, "memfd_create", ENOSYS, SCMP_CMP(1, SCMP_CMP_MASKED_EQ, never_executable, 0));
    answer_if(filter, "memfd_create", ENOSYS, has_bit(1, huge_pages));
}

static void report_programs_and_refusals(scmp_filter_ctx filter)
{
    answer_refused(filter, SCMP_ACT_NOTIFY); /* see notify/namespace_calls.h */
    /* As the kernel does while this listener is open. A newer one would get all these calls. */
    answer_if(filter, "seccomp", EBUSY, has_bit(1, SECCOMP_FILTER_FLAG_NEW_LISTENER));
    answer_all(filter, "execve execveat", SCMP_ACT_NOTIFY); /* see notify/exec_calls.h */
}

static void add_reporting_rules(scmp_filter_ctx filter)
{
    static const uint64_t writing_flags[] = {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC};
    report_programs_and_refusals(filter);
    for (const struct writing_call *call = writing_calls;
         call < writing_calls + COUNT_OF(writing_calls); call++) {
        for (uint64_t bit = S_IXOTH; call->number == SYS_fchmod && bit <= S_IXUSR; bit <<= 3)
            check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->number, 1, has_bit(1, bit)),
                  "reporting modes");
        if (!call->flags && call->number != SYS_fchmod)
            check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->number, 0), "reporting");
        for (size_t i = 0; call->flags && i < COUNT_OF(writing_flags); i++)
            check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->number, 1,
                                   has_bit(call->flags - 1U, writing_flags[i])),
                  "reporting opens");
    }
}

/* For --no-watch. The end of a call still waits for the file guard to log the call's denials. */
static void add_unwatched_rules(scmp_filter_ctx filter)
{
    struct scmp_arg_cmp ends_call = int_is(0, (uint32_t)CALL_END_FOLDER);
    report_programs_and_refusals(filter);
    answer(filter, "unlinkat", SCMP_ACT_NOTIFY, 1, &ends_call);
}

/* See init/socket_guard.h. Without an address, sendto reaches only the peer it already has. */
static void report_socket_calls(scmp_filter_ctx filter)
{
    static const char *const calls[] = {"bind", "connect", "sendmsg", "sendmmsg"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        answer(filter, calls[i], SCMP_ACT_NOTIFY, 0, NULL);
    answer(filter, "sendto", SCMP_ACT_NOTIFY, 1, &SCMP_CMP(4, SCMP_CMP_NE, 0));
    answer(filter, "clone", SCMP_ACT_NOTIFY, 1,
           &SCMP_CMP(0, SCMP_CMP_MASKED_EQ, CLONE_FILES | CLONE_THREAD, CLONE_FILES));
}

static void add_socket_reporting_rules(scmp_filter_ctx filter)
{
    add_reporting_rules(filter);
    report_socket_calls(filter);
}

static void add_unwatched_socket_rules(scmp_filter_ctx filter)
{
    add_unwatched_rules(filter);
    report_socket_calls(filter);
}

static void print_instruction(struct sock_filter instruction)
{
    printf("    {%#x, %u, %u, %#x},\n", instruction.code, instruction.jt, instruction.jf,
           instruction.k);
}

/* libseccomp cannot say "every number above"; x32 numbers go on to it, and are killed there. */
static void print_number_gate(void)
{
    const struct sock_filter gate[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 0x40000000, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_REVIEWED_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    for (size_t i = 0; i < COUNT_OF(gate); i++)
        print_instruction(gate[i]);
}

/* A call that a debugger has cancelled has the number -1, and is not worth a report. */
static void print_cancelled_gate(void)
{
    const struct sock_filter gate[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    for (size_t i = 0; i < COUNT_OF(gate); i++)
        print_instruction(gate[i]);
}

static void print_filter(const char *name, uint32_t otherwise, void (*add_rules)(scmp_filter_ctx))
{
    scmp_filter_ctx filter = seccomp_init(otherwise);
    FILE *compiled = tmpfile();
    check(filter && compiled ? 0 : -ENOMEM, "starting");
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "bad arch");
    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "binary tree");
    add_rules(filter);
    check(seccomp_export_bpf(filter, fileno(compiled)), "exporting");

    printf("static const struct sock_filter %s[] = {\n", name);
    if (otherwise == SCMP_ACT_ALLOW)
        print_number_gate();
    else
        print_cancelled_gate();
    rewind(compiled);
    for (struct sock_filter next; fread(&next, sizeof next, 1, compiled) == 1;)
        print_instruction(next);
    printf("};\n");
    fclose(compiled);
    seccomp_release(filter);
}

static void print_call_names(void)
{
    printf("static const char call_names[][32] = {\n");
    for (int number = 0; number <= LAST_REVIEWED_CALL; number++) {
        AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
        printf("    \"%s\",\n", name ? name : "");
    }
    printf("};\n");
}

int main(int argc, char **argv)
{
    check(argc == 2 && freopen(argv[1], "w", stdout) ? 0 : -EINVAL, "opening the output file");
    check(seccomp_api_set(6), "assuming a current kernel");
    print_filter("jail_filter", SCMP_ACT_ALLOW, add_jail_rules);
    print_filter("nesting_jail_filter", SCMP_ACT_ALLOW, add_nesting_jail_rules);
    print_filter("no_namespace_filter", SCMP_ACT_ALLOW, add_no_namespace_rules);
    print_filter("forbidding_filter", SCMP_ACT_ALLOW, add_forbidding_rules);
    print_filter("supervisor_filter", SCMP_ACT_NOTIFY, add_supervisor_rules);
    print_filter("file_guard_filter", SCMP_ACT_NOTIFY, add_file_guard_rules);
    print_filter("pac_script_filter", SCMP_ACT_ERRNO(EPERM), add_pac_script_rules);
    print_filter("reporting_filter", SCMP_ACT_ALLOW, add_reporting_rules);
    print_filter("socket_reporting_filter", SCMP_ACT_ALLOW, add_socket_reporting_rules);
    print_filter("unwatched_filter", SCMP_ACT_ALLOW, add_unwatched_rules);
    print_filter("unwatched_socket_filter", SCMP_ACT_ALLOW, add_unwatched_socket_rules);
    print_filter("no_async_filter", SCMP_ACT_ALLOW, add_async_rules);
    print_filter("no_memory_program_filter", SCMP_ACT_ALLOW, add_memory_program_rules);
    print_call_names();
    return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
