/*
 * Decides which of a run's programs, changes or reads get a record of their own, and counts the
 * rest. The first ones are all listed. After those, the room goes to what is unlike the others, so
 * that a flood in one folder or of one program hides nothing elsewhere.
 */
#pragma once

#include "audit/recorder.h"
#include "base/map.h"

enum {
    /* Programs, their chains, changes, reads and progress each get this fraction of a log file.
     * Together with the half that denials get, they cannot fill one. */
    QUOTA_PARTS_OF_LOG = 32
};

/* Events with the same kind and `op`, and the same program or folder. */
struct quota_group {
    struct quota_group *next;
    uint64_t listed, unwritten, written, unwritten_before;
    struct event counted;
    char subject[];
};

struct quota {
    struct recorder log;
    uint64_t budget;    /* bytes */
    const char *notice; /* the record that says that counting has begun */
    const char *workspace;

    uint64_t spent, spent_on_counts, listed;
    struct map groups, variants;
    struct quota_group *first;
    bool has_counted;
};

struct quota quota_new(struct recorder log, uint64_t log_bytes, const char *workspace,
                       const char *notice);

/*
 * `subject` is the program of an exec event, and the folder of any other. When there are too many,
 * the group has none. `op` must last. NULL if memory ran out.
 */
struct quota_group *quota_group_for(struct quota *quota, const struct event *event,
                                    const char *subject);

/* Pays for its record if there is room, which lasts longer for a `variant` new to its group. */
MUST_USE bool quota_admits(struct quota *quota, struct quota_group *group,
                           const struct event *event, struct span variant);

/* For an event that was not admitted. */
void quota_count(struct quota_group *group);

/* Lists an event on a file, or counts it under a folder near the top of its path. */
void quota_add_file(struct quota *quota, const struct event *event);

/* Call now and then, and with `is_last` at the end. */
void quota_write_counts(struct quota *quota, bool is_last);

/* About how many bytes the event's record takes. */
uint64_t quota_size_of(const struct event *event);

void quota_clear(struct quota *quota);
