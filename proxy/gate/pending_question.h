/* What the user is shown of a connection that waits under --ask. */
#pragma once

#include "conf/host.h"

struct pending_question {
    struct endpoint target;
    char exe[256]; /* escaped */
};
