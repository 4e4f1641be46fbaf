/*
 * Holds every source of settings to the administrator's policy. How a value is compared follows
 * from the option table, so a new option can be bounded without a change here. Hosts are judged at
 * each connection instead, by conf/network_ceiling.h, and files again by files/admin_paths.h.
 */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* These pass if there is no such policy. The error names its file. */
MUST_USE bool ceiling_check(const struct config *expanded, const struct project *project,
                            struct error *err);
MUST_USE bool ceiling_check_value(const struct admin_policy *admin, const struct project *project,
                                  enum option_id id, struct setting setting, struct error *err);

/* For a path without symlinks, such as a glob's match. */
MUST_USE bool ceiling_check_path(const struct admin_policy *admin, const struct project *project,
                                 enum option_id id, const char *real, struct error *err);

/* Without a jail no rule holds, so the policy must say that this is acceptable. */
bool ceiling_admits_no_jail(const struct admin_policy *admin);

/* For --keep-fd. A connected socket is a way round the proxy, which a pipe or a file is not. */
bool ceiling_admits_kept_socket(const struct admin_policy *admin, const char *number);

/* The rest is for loading a policy. */

bool ceiling_never_bounds(enum option_id id);

/* Options that grant the same thing share one bound. */
enum option_id ceiling_option_for(enum option_id id);

/* The value that a run gets because the option's default is beyond the ceiling, or NULL. */
const struct setting *ceiling_find_default(const struct admin_policy *admin, enum option_id id);

/* Adds the policy's own values to the ceiling, and bounds the options that would undo it. */
MUST_USE bool ceiling_complete(struct admin_policy *admin, struct error *err);

/* Whether two URLs differ at most in the login. */
bool ceiling_is_same_parent(const char *a, const char *b);
