/*
 * The system calls that fail in a jail with EPERM. The file guard gives that answer, so that it can
 * log them. Where it has no listener, a filter gives it.
 */
#pragma once

#include <sys/ioctl.h>

/* These are for --allow-namespaces. */
#define NAMESPACE_CALLS "mount umount2 pivot_root chroot setns"

/*
 * These stay out even then, and programs use mount instead. They can make a mount namespace without
 * the jail's mounts, and lift the flags of one that is attached nowhere, as an input file's is.
 */
#define NEWER_MOUNT_CALLS "open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr"

/* For files that no mount shows. */
#define HANDLE_CALLS "open_by_handle_at"

#define LARGE_SURFACE_CALLS "bpf perf_event_open"

#define MACHINE_CALLS                                                                          \
    "init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff " \
    "acct syslog quotactl quotactl_fd iopl ioperm vhangup"

/* No namespace separates the keyrings. Libraries try these four, and do without. */
#define PROBED_CALLS "add_key request_key keyctl userfaultfd"

#define FORBIDDEN_CALLS HANDLE_CALLS " " LARGE_SURFACE_CALLS " " MACHINE_CALLS " " PROBED_CALLS

/* Typing into the terminal, and switching its line discipline or console. */
static const unsigned long forbidden_ioctls[] = {TIOCSTI, TIOCLINUX, TIOCSETD, TIOCCONS};
