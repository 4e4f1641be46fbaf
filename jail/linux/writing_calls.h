/* The system calls that change files by name, for the filter that reports them and its reader. */
#pragma once

#include "base/compiler.h"

#include <sys/syscall.h>

enum {
    CALL_FCHMODAT2 = 452 /* of Linux 6.6, on every architecture */
};

enum writing_kind {
    CALL_OPENS,
    CALL_TRUNCATES,
    CALL_CREATES,
    CALL_REMOVES,
    CALL_RENAMES,
    CALL_LINKS,
    CALL_CHMODS,
};

/* Positions of arguments count from 1; 0 means that the call has no such argument. */
struct writing_call {
    int number;
    enum writing_kind kind;
    struct {
        uint8_t folder, path;
    } names[2];
    uint8_t flags;
    bool is_for_folders;
};

static const struct writing_call writing_calls[] = {
    {SYS_openat, CALL_OPENS, {{1, 2}}, 3, false},
    {SYS_openat2, CALL_OPENS, {{1, 2}}, 0, false}, /* its flags are in memory */
    {SYS_mkdirat, CALL_CREATES, {{1, 2}}, 0, true},
    {SYS_mknodat, CALL_CREATES, {{1, 2}}, 0, false},
    {SYS_symlinkat, CALL_CREATES, {{2, 3}}, 0, false},
    {SYS_unlinkat, CALL_REMOVES, {{1, 2}}, 0, false},
    {SYS_renameat, CALL_RENAMES, {{1, 2}, {3, 4}}, 0, false},
    {SYS_renameat2, CALL_RENAMES, {{1, 2}, {3, 4}}, 0, false},
    {SYS_linkat, CALL_LINKS, {{1, 2}, {3, 4}}, 0, false},
    {SYS_fchmodat, CALL_CHMODS, {{1, 2}}, 0, false},
    {CALL_FCHMODAT2, CALL_CHMODS, {{1, 2}}, 0, false},
    {SYS_fchmod, CALL_CHMODS, {{1, 0}}, 0, false}, /* only with a bit that makes a file run */
    {SYS_truncate, CALL_TRUNCATES, {{0, 1}}, 0, false},
#ifdef SYS_open /* newer architectures have only the calls above */
    {SYS_open, CALL_OPENS, {{0, 1}}, 2, false},
    {SYS_creat, CALL_OPENS, {{0, 1}}, 0, false},
    {SYS_mkdir, CALL_CREATES, {{0, 1}}, 0, true},
    {SYS_mknod, CALL_CREATES, {{0, 1}}, 0, false},
    {SYS_symlink, CALL_CREATES, {{0, 2}}, 0, false},
    {SYS_unlink, CALL_REMOVES, {{0, 1}}, 0, false},
    {SYS_rmdir, CALL_REMOVES, {{0, 1}}, 0, true},
    {SYS_rename, CALL_RENAMES, {{0, 1}, {0, 2}}, 0, false},
    {SYS_link, CALL_LINKS, {{0, 1}, {0, 2}}, 0, false},
    {SYS_chmod, CALL_CHMODS, {{0, 1}}, 0, false},
#endif
};
