/*
 * The system calls that the supervisor and the file guard may make with any arguments.
 * filter_compiler.c adds those whose arguments it checks.
 */
#pragma once

/* clang-format off */
#define CALLS_OF_BOTH \
    /* open descriptors; a socket can send only to its peer unless the process can make one */ \
    "read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fcntl flock pipe pipe2 " \
    "poll ppoll select pselect6 sendmsg sendto recvmsg recvfrom shutdown " \
    /* looking at files, and removing them */ \
    "fstat stat lstat newfstatat statx fstatfs statfs access faccessat faccessat2 readlink " \
    "readlinkat getdents64 getcwd unlink unlinkat rmdir " \
    /* memory, threads, signals and time */ \
    "brk mmap munmap mremap mprotect madvise futex set_robust_list rseq membarrier sched_yield " \
    "sched_getaffinity getcpu exit exit_group rt_sigaction rt_sigprocmask rt_sigreturn " \
    "rt_sigtimedwait sigaltstack restart_syscall tgkill clock_gettime clock_getres gettimeofday " \
    "time nanosleep clock_nanosleep getrandom " \
    /* facts about the process itself */ \
    "getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups uname " \
    "sysinfo getrlimit getrusage prctl"

#define CALLS_OF_SUPERVISOR \
    /* the proxy */ \
    "bind listen accept accept4 connect getsockname getpeername getsockopt setsockopt " \
    "sendmmsg recvmmsg socketpair splice tee eventfd2 epoll_create1 epoll_ctl " \
    "epoll_wait epoll_pwait epoll_pwait2 " \
    /* job control */ \
    "signalfd4 rt_sigpending kill wait4 waitid getpgid getpgrp getsid " \
    /* Kerberos tickets, and keys in OpenSSL */ \
    "add_key request_key keyctl memfd_create mlock munlock"

#define CALLS_OF_FILE_GUARD \
    "open openat openat2 mkdir mkdirat rename renameat renameat2 chmod fchmod fchmodat " \
    "fchmodat2 fchown fsync fdatasync ftruncate symlinkat utimensat fgetxattr memfd_create " \
    "inotify_init1 inotify_add_watch " \
    /* the paths that the workload's calls name */ \
    "process_vm_readv " \
    /* the standard error of a refused command */ \
    "pidfd_open pidfd_getfd"
/* clang-format on */

/* A process that runs a PAC script: its one descriptor, memory, the time, and its end. */
#define CALLS_OF_PAC_SCRIPT                                                                 \
    "read write brk mmap munmap mremap madvise futex getrandom clock_gettime gettimeofday " \
    "time rt_sigreturn sigaltstack exit exit_group"

/* Libraries try these, and do without. Their arguments are out of a filter's sight. */
#define CALLS_WITH_FALLBACKS "clone3 io_uring_setup"
