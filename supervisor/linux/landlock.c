#include "supervisor/linux/landlock.h"

#include "base/fd.h"

#include <sys/syscall.h>
#include <unistd.h>

/* From linux/landlock.h, which on the oldest systems that build this knows only version 1. */
struct ruleset_attributes {
    uint64_t handled_files, handled_network, scoped;
};

enum {
    ASK_FOR_VERSION = 1,
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,
};

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION);
    return version < 0 ? 0 : (int)version;
}

bool landlock_confine(int version, struct error *err)
{
    if (version < LANDLOCK_WITH_SCOPES)
        return true;
    struct ruleset_attributes attributes = {.scoped = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS};
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return fail_errno(err, "cannot apply the Landlock rules");
    return true;
}
