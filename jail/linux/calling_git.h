/* What can be seen of a git that makes a call. The workload can fake all of it. */
#pragma once

#include "files/checkout_removal.h"

/* `thread` is as the host sees it. */
bool calling_git_is(unsigned thread);

/* False if it is not git. */
MUST_USE bool calling_git_describe(unsigned thread, struct removing_git *git);
