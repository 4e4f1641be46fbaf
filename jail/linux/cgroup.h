/* Finds a place in the cgroup trees where this user may make a group. */
#pragma once

#include "base/path.h"

struct cgroup {
    char path[PATH_MAX]; /* empty if there is none */
    bool is_v2;
};

/*
 * Moves this process to where v2 groups with all the controllers can be made: below its own group
 * if that is delegated, else to a systemd user scope. It is chosen once for all of them, because a
 * process is in only one v2 group.
 */
void cgroup_choose_parent(const char *const *controllers, size_t count);

/* Makes the jail's group for one of those controllers: in v2, else in v1. False if neither works.
 */
bool cgroup_make(const char *controller, struct cgroup *group);

MUST_USE bool cgroup_set(const struct cgroup *group, const char *file, const char *value);

/* The number after `key` in one of the group's files, or 0. */
uint64_t cgroup_count(const struct cgroup *group, const char *file, const char *key);
