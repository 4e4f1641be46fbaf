/* Orders for a jail whose supervisor is stopped, as after Ctrl-Z. */
#pragma once

#include "conf/project.h"

/* Whether the other end of a control socket is stopped. */
bool suspended_is_peer(int fd);

/* Like poll for input, but continues the peer whenever it is stopped. -1 waits for ever. */
bool suspended_resume_until_input(int fd, int most_ms);

/*
 * Leaves an `allow` or `deny` for the jail to find when it resumes. A jail serves only a caller
 * that is still there, so a process stays behind until then, or until the jail's end.
 */
MUST_USE bool suspended_leave_rules(const struct project *project, const char *name, const char *op,
                                    const char *rules, struct error *err);
