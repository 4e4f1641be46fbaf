/* Carries out connect, sendto, sendmsg or sendmmsg on the caller's socket. */
#pragma once

#include "jail/linux/init/socket_caller.h"

/*
 * A timer must interrupt this thread now and then, which is when a blocked call looks after its
 * caller. Without `may_block`, such a call then fails with ENOBUFS. Returns a count or a
 * negative errno.
 */
long socket_perform(const struct caller *caller, bool may_block);
