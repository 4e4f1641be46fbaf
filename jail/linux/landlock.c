#include "jail/linux/landlock.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From linux/landlock.h, which on the oldest systems that build this knows only version 1. */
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
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,
    ACCESS_WRITE_FILE = 1 << 1,
    ACCESS_CHANGE_FOLDER = 0x3ff0, /* remove, make anything, and move between folders */
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_HOST_SOCKET = 1 << 16, /* sockets made inside the jail need no right */
};

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION);
    return version < 0 ? 0 : (int)version;
}

static bool allow(int ruleset, int fd, uint64_t rights)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    struct path_rule rule = {
        S_ISDIR(status.st_mode) ? rights : rights & ~(uint64_t)ACCESS_CHANGE_FOLDER, fd};
    return syscall(SYS_landlock_add_rule, ruleset, RULE_FOR_PATH, &rule, 0) == 0;
}

static bool is_writable(const struct view_entry *entry)
{
    return entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER || entry->kind == VIEW_DEVICES ||
           entry->kind == VIEW_PROCESSES || (entry->kind == VIEW_SCRATCH && entry->path[1]);
}

static bool add_rules(int ruleset, uint64_t handled, const struct view *view)
{
    uint64_t writing = handled & ~(uint64_t)ACCESS_HOST_SOCKET;
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->is_fallback || (!entry->is_granted && !is_writable(entry)))
            continue;
        AUTO_CLOSE int fd = mount_open(AT_FDCWD, entry->path);
        if (fd < 0 ? !entry->is_optional
                   : !allow(ruleset, fd, entry->is_granted ? handled : writing))
            return false;
    }
    /* /dev/stdout leads to the terminal by its name on the host. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd) && !allow(ruleset, fd, writing))
            return false;
    return true;
}

bool landlock_confine(int version, const struct view *view, struct error *err)
{
    if (version < LANDLOCK_WITH_RENAMES)
        return true;
    struct ruleset_attributes attributes = {
        .handled_files = ACCESS_WRITE_FILE | ACCESS_CHANGE_FOLDER |
                         (version >= LANDLOCK_WITH_TRUNCATE ? ACCESS_TRUNCATE : 0U) |
                         (version >= LANDLOCK_WITH_SOCKETS ? ACCESS_HOST_SOCKET : 0U),
        .scoped = version >= LANDLOCK_WITH_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0,
    };
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0 || !add_rules(ruleset, attributes.handled_files, view) ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return fail_errno(err, "cannot apply the Landlock rules");
    return true;
}
