/*
 * What has become of each path that a run has touched. Records wait, so that only the net effect
 * is logged: a file that comes and goes gets none. The paths form a tree, so that a folder can be
 * renamed with what was made in it.
 */
#pragma once

#include "audit/quota.h"

#include <sys/queue.h>

/* Two versions of a file are the same if these are. A zeroed one stands for no file. */
struct file_version {
    uint64_t stamp;
    bool is_folder;
};

/* The changes of one command are written together once it has ended. */
struct change_command {
    struct event_origin origin;
    unsigned session; /* in the jail; an agent gives one to each command that it runs */
};

bool change_command_has_origin(const struct change_command *command,
                               const struct event_origin *origin);

/* The process that made a change. Counted by reference. */
struct change_author {
    unsigned references, pid;
    struct change_command command;
    char exe[];
};

MUST_USE struct change_author *change_author_new(unsigned pid, struct change_command command,
                                                 const char *exe);
struct change_author *change_author_retain(struct change_author *author);
void change_author_release(struct change_author *author);

/* Set `quota` in a zeroed one. */
struct changes {
    struct quota quota;
    struct map paths;
    LIST_HEAD(, change_queue) queues;
    size_t waiting;
};

void changes_note(struct changes *changes, const char *path, struct file_version before,
                  struct file_version after, struct change_author *author);

/* For a folder that was renamed from the first path to the second, which held `replaced`. */
void changes_note_moved_folder(struct changes *changes, const char *const paths[2],
                               struct file_version folder, struct file_version replaced,
                               struct change_author *author);

/* Whether the file is there, and is known to be new or changed. */
bool changes_has_written(struct changes *changes, const char *path);

typedef bool command_end_test(void *context, const struct change_command *command);

/* Writes those that were first noted before that time, and all of each command that has ended. */
void changes_write(struct changes *changes, int64_t before_ms, command_end_test *has_ended,
                   void *context);

/* Writes all that is left. */
void changes_finish(struct changes *changes);
