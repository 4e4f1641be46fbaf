/* Finds a place in the cgroup trees where this user may make a group. */
#pragma once

#include "base/path.h"

struct cgroup {
    char path[PATH_MAX]; /* empty if there is none */
    bool is_v2;
};

/*
 * Makes a group for this process's jail, with the controller. On cgroup v2 all controllers share
 * one. Tries a delegated v2 group, then a systemd user scope, then v1. False if none can be had.
 */
bool cgroup_make(const char *controller, struct cgroup *group);

MUST_USE bool cgroup_set(const struct cgroup *group, const char *file, const char *value);

/* The number after `key` in one of the group's files, or 0. */
uint64_t cgroup_count(const struct cgroup *group, const char *file, const char *key);
