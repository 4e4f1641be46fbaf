/* Finds out which files a reported call would change. The answer can be out of date at once. */
#pragma once

#include "files/violations.h"
#include "jail/linux/notify/nested_paths.h"
#include "jail/linux/writing_calls.h"

#include <linux/seccomp.h>

struct reported_call {
    const struct violations *violations;
    int root; /* of the jail */
    const struct seccomp_notif *request;
    const struct writing_call *call;
    struct nested_paths *nested; /* NULL until the workload has made a namespace */
};

struct call_path {
    struct attempt attempt;
    struct placement placement; /* only if the call may change it */
    bool may_change;            /* what call_paths_describe returned */
    bool is_unknown;            /* the name could not be read or followed */
    bool is_apart;              /* see NESTED_APART */
    bool is_passed;             /* a descriptor from outside, whose file has no path in the jail */
    struct nested_name given;   /* only with `nested` */
    char start[64];             /* the last link in /proc that the path goes through, or empty */
};

/* The flags and the mode of a call that opens. */
struct open_request {
    uint64_t flags, mode;
};
struct open_request call_paths_open_request(const struct reported_call *reported);

/* Fills in only the attempt's path and what is there. False if the jail has no such path. */
MUST_USE bool call_paths_find(const struct reported_call *reported, size_t which, bool follow,
                              struct call_path *found);

/* False for a name that the call cannot change. */
MUST_USE bool call_paths_describe(const struct reported_call *reported, size_t which,
                                  struct call_path *found);

/* With O_PATH; or -1, with errno set. */
MUST_USE int call_paths_open_folder(const struct reported_call *reported,
                                    const struct call_path *found);

/* If not, the call fails anyway. That takes a look-up, which most calls need not pay for. */
bool call_paths_has_folder(const struct reported_call *reported, const struct call_path *found);

/* Whether the call starts from a descriptor that a later mount has covered, or lacks that mount. */
bool call_paths_is_covered(const struct reported_call *reported, const struct call_path *found);
