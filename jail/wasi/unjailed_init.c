#include "jail/wasi/unjailed_init.h"

#include "base/fd.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/init.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/landlock.h"

#include <errno.h>
#include <stddef.h>
#include <sys/prctl.h>

enum {
    READING = ACCESS_READ_FILE | ACCESS_LIST_FOLDER,
    WRITING = ACCESS_WRITE_FILE | ACCESS_CHANGE_FOLDER | ACCESS_TRUNCATE,
};

/*
 * No socket, and no kill(-1), with which init ends a jail that has a process namespace. The jail's
 * own filter comes next, and refuses other architectures.
 */
static const struct sock_filter unjailed_filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static bool allow(const struct landlock *rules, const char *path, uint64_t rights)
{
    AUTO_CLOSE int fd = mount_open(AT_FDCWD, path);
    return fd < 0 ? errno == ENOENT : landlock_allow(rules, fd, rights);
}

static bool add_rules(const struct landlock *rules, const struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        uint64_t rights = READING | (entry->kind == VIEW_WRITE ? WRITING : ACCESS_EXECUTE);
        if (view_shows_host(entry) && !entry->is_protected && !allow(rules, entry->path, rights))
            return false;
    }
    return allow(rules, "/dev/null", READING | WRITING) && allow(rules, "/dev/urandom", READING);
}

static bool adopt(struct init_plan *plan, struct error *err)
{
    AUTO_CLOSE int socket = INIT_PLAN_FD;
    struct landlock rules = {.ruleset = -1};
    if (!init_plan_receive(socket, plan))
        return fail_errno(err, "cannot receive the jail's plan");
    bool is_confined = prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
                       landlock_begin(&rules, READING | WRITING | ACCESS_EXECUTE, 0) &&
                       add_rules(&rules, &plan->view) && landlock_enforce(&rules) &&
                       FILTER_LOAD(unjailed_filter, 0) == 0;
    fd_close(&rules.ruleset);
    return (is_confined || fail_errno(err, "cannot confine the WASI runtime")) &&
           confine_drop_capabilities(err);
}

_Noreturn void unjailed_init_main(void)
{
    static const struct init_adopter adopter = {.adopt = adopt};
    init_main_adopting(&adopter);
}
