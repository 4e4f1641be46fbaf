#include "jail/linux/landlock.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ruleset_attributes {
    uint64_t handled_files, handled_network, scoped;
};

struct path_rule {
    uint64_t allowed;
    int32_t fd;
} __attribute__((packed));

enum {
    ASK_FOR_VERSION = 1,
    RULE_FOR_PATH = 1,
};

int landlock_version(void)
{
    static long version; /* kept, since a confined process can no longer ask */
    if (!version)
        version = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION);
    return version < 0 ? 0 : (int)version;
}

bool landlock_begin(struct landlock *rules, uint64_t denied, uint64_t scopes)
{
    int version = landlock_version();
    uint64_t unknown = (version < LANDLOCK_WITH_RENAMES ? ACCESS_MOVE : 0U) |
                       (version < LANDLOCK_WITH_TRUNCATE ? ACCESS_TRUNCATE : 0U) |
                       (version < LANDLOCK_WITH_SOCKETS ? ACCESS_HOST_SOCKET : 0U);
    struct ruleset_attributes attributes = {.handled_files = denied & ~unknown,
                                            .scoped = version < LANDLOCK_WITH_SCOPES ? 0 : scopes};
    rules->denied = attributes.handled_files;
    rules->ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    return rules->ruleset >= 0;
}

bool landlock_allow(const struct landlock *rules, int fd, uint64_t rights)
{
    const uint64_t only_for_folders = ACCESS_LIST_FOLDER | ACCESS_CHANGE_FOLDER;
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    struct path_rule rule = {
        rights & rules->denied & ~(S_ISDIR(status.st_mode) ? 0 : only_for_folders), fd};
    return syscall(SYS_landlock_add_rule, rules->ruleset, RULE_FOR_PATH, &rule, 0) == 0;
}

bool landlock_enforce(const struct landlock *rules)
{
    return syscall(SYS_landlock_restrict_self, rules->ruleset, 0) == 0;
}
