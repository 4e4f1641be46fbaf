/* The calls that differ between Linux and macOS. Failure leaves errno set. */
#pragma once

#include "base/list.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define O_PATH O_RDONLY    /* only ever used on folders */
#define MSG_CMSG_CLOEXEC 0 /* the supervisor starts no program once it gets descriptors */
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
extern char **environ;
#endif

/* All that these make is close-on-exec. */
MUST_USE bool system_pipe(int ends[2]);
MUST_USE bool system_socket_pair(int type, int ends[2]);
MUST_USE int system_socket(int family, int type);
MUST_USE int system_accept(int listener);

void system_close_from(int lowest);

/* An empty name means `dir` itself. False where that is unknown, or where a program can set it. */
MUST_USE bool system_birth_time(int dir, const char *name, struct timespec *birth);

/*
 * No later change on the file system of `fd` gets an earlier time than this. False unless that is a
 * local one, where each change of a folder's entries sets its change time and no program can.
 */
MUST_USE bool system_change_time_now(int fd, struct timespec *now);

/*
 * Like fstatat, or with an empty name fstat, but only the device, inode and size are sure to be
 * set. After a look at a file's times, Linux 6.13 and later journal its inode at the next write.
 */
MUST_USE bool system_stat_without_times(int dir, const char *name, struct stat *status);

/* Whether an overlay has marked the folder as replacing the one below it. */
bool system_is_opaque_folder(int fd);

/* Writes out all that waits for the disk on the file system of `fd`. */
MUST_USE bool system_sync_file_system(int fd);

/* Of this program, without symlinks; `path` holds PATH_MAX bytes. */
MUST_USE bool system_own_path(char *path);

/* A path by which to start this very program again, even if it has been replaced on disk. */
MUST_USE bool system_own_image(char *path);

/* Adds the paths of the shared libraries that this program has loaded, with its loader first. */
MUST_USE bool system_own_libraries(struct strings *paths);

/* Where an open file or folder is now; `path` holds PATH_MAX bytes. */
MUST_USE bool system_path_of(int fd, char *path);

/* As if `root` were the root, and through no link in /proc. macOS cannot. */
MUST_USE int system_open_in_root(int root, const char *path, int flags);

/* What `ps` shows for the calling process, where the system would not go by its program. */
void system_set_process_name(const char *name);

/*
 * Does to a forked process what exec would: it loses its capabilities, and others of its user may
 * read its memory.
 */
MUST_USE bool system_act_as_new_program(void);

/* Whether a file of its own is mounted at the path. */
bool system_is_mount_point(const char *path);

/* An empty file that has no name, and lives in memory. */
MUST_USE int system_memory_file(const char *label);

/* A descriptor that becomes readable when a name appears in a folder that was added to it. */
MUST_USE int system_watch_open(void);

/* Returns the watch's id, which is the same each time for one folder, or -1. Follows no last link.
 */
MUST_USE int system_watch_add(int watch, const char *folder);

struct watch_event {
    int id;           /* -1 if events were lost */
    const char *name; /* NULL stands for any */
    bool has_ended;   /* the folder is gone, and the id with it */
};

enum {
    WATCH_EVENTS_SIZE = 4096
};

/* Reads some events, without waiting. system_watch_next takes them off the result one by one. */
struct span system_watch_read(int watch, char bytes[WATCH_EVENTS_SIZE]);
bool system_watch_next(struct span *events, struct watch_event *event);

/*
 * Whether an absolute path leads to a file through no symlink. If not, errno is ENOENT only where
 * it leads through none to a name that is missing.
 */
bool system_is_plain_path(const char *path);

/* Corrects the letter case of a path that exists, where volumes ignore that. */
void system_respell(char *path);

/* Of the other end of a Unix socket. */
MUST_USE bool system_peer_user(int fd, uid_t *user);

pid_t system_peer_process(int fd); /* 0 if it is unknown */

/* By a signal, as after Ctrl-Z. False for 0. */
bool system_process_is_stopped(pid_t pid);

/* The bytes in a TCP socket that the peer has not acknowledged. */
size_t system_unsent(int fd);

/*
 * Moves a new child, or with 0 the calling thread, off the caller's processor, and leaves it free
 * to move again. A scheduler that packs work queues a new task behind its maker, beside an idle
 * core.
 */
void system_move_to_other_processor(pid_t child);

/* Before any thread starts. A heap for each would cost a launch more than their few locks do. */
void system_share_one_heap(void);
