/*
 * One log that several runs append to, whole lines in one call. When it is full it becomes FILE.1,
 * and that one FILE.2, and so on. Each writer checks before each call which file has the name now.
 */
#pragma once

#include "base/path.h"
#include "base/text.h"

struct retention {
    uint64_t most_bytes; /* of one file */
    unsigned kept_files; /* besides the current one */
};

struct logfile {
    int fd, folder;
    char path[PATH_MAX];
    struct retention retention;
    bool is_file;
    bool is_never_rotated; /* neither rotated nor looked for by name */
    bool has_complained;
    dev_t device;
    ino_t inode;
    off_t own_end; /* where this writer's last line ended */
};

enum {
    LOGFILE_MOST_KEPT = 99,
    LOGFILE_MOST_GAPS = 3, /* a reader looks no further after so many absent names */
};

/* Rotates first, if that is due. Close it also after a failure. */
MUST_USE bool logfile_open(struct logfile *log, const char *path, struct retention retention,
                           struct error *err);

/* From now on neither this run nor another rotates it. */
void logfile_pin(struct logfile *log);

/* Keeps other runs from rotating or starting. It gives up after a second: a jail can hold it too.
 */
void logfile_lock(const struct logfile *log);
void logfile_unlock(const struct logfile *log);

enum logfile_state {
    LOGFILE_READY,
    LOGFILE_OUTDATED, /* lock it, and call logfile_renew */
    LOGFILE_BROKEN,   /* errno is set */
};

/* Call before each append. Ends a torn line, which must not swallow the next one. */
enum logfile_state logfile_check(struct logfile *log);
MUST_USE bool logfile_renew(struct logfile *log);

/* Both of those, for a writer that has nothing to do while it holds the lock. */
MUST_USE bool logfile_make_ready(struct logfile *log);

MUST_USE bool logfile_append(struct logfile *log, struct span line);

/* Returns how many of their bytes are in the file. If that is not all, errno says why. */
MUST_USE size_t logfile_append_lines(struct logfile *log, struct span lines);

/* The name of the file that is `age` rotations old. */
MUST_USE bool logfile_name(char out[PATH_MAX], const char *path, unsigned age);

void logfile_close(struct logfile *log);
