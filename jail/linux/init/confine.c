#include "jail/linux/init/confine.h"

#include "base/fd.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/id_filter.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/landlock.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "seccomp_filters.h"

/* What the filters that are loaded later must know of this jail. */
static bool has_nesting_filter;
static enum reported_files reported_files;

static bool holds_no_capability(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && !sets[0].permitted && !sets[1].permitted;
}

bool confine_has_no_capabilities(void)
{
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_READ, capability) == 0)
        capability++;
    return prctl(PR_CAPBSET_READ, capability) < 0 && capability > CAP_AUDIT_READ &&
           holds_no_capability();
}

/* The empty bounding set and the locked bits keep uid 0 from regaining anything at exec. */
static bool forbid_new_capabilities(void)
{
    if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED) < 0)
        return errno == EPERM && holds_no_capability(); /* and no_new_privs keeps it so */
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability) == 0)
        capability++;
    return errno == EINVAL && capability > CAP_AUDIT_READ;
}

bool confine_drop_capabilities(struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 || fail_errno(err, "cannot drop privileges");
}

bool confine_calls(void)
{
    struct sock_filter whole[ID_FILTER_LENGTH + COUNT_OF(jail_filter)];
    size_t length = id_filter_write(whole, geteuid(), getegid());
    memcpy(whole + length, jail_filter, sizeof jail_filter);
    return filter_load(whole, length + COUNT_OF(jail_filter), 0) == 0;
}

bool confine_forbid_namespaces(void)
{
    return FILTER_LOAD(no_namespace_filter, 0) == 0;
}

bool confine_unreported_thread(void)
{
    return has_nesting_filter ? FILTER_LOAD(forbidding_filter, 0) == 0
                              : confine_forbid_namespaces();
}

bool confine_for_terminal(void)
{
    return landlock_version() >= LANDLOCK_WITH_SCOPES || FILTER_LOAD(no_async_filter, 0) == 0;
}

static bool is_writable(const struct view_entry *entry)
{
    return entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER || entry->kind == VIEW_DEVICES ||
           entry->kind == VIEW_PROCESSES || (entry->kind == VIEW_SCRATCH && entry->path[1]);
}

static bool add_rules(const struct landlock *rules, const struct view *view)
{
    uint64_t writing = rules->denied & ~(uint64_t)ACCESS_HOST_SOCKET;
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (entry->is_fallback || (!entry->is_granted && !is_writable(entry)))
            continue;
        AUTO_CLOSE int fd = mount_open(AT_FDCWD, entry->path);
        if (fd < 0 ? !entry->is_optional
                   : !landlock_allow(rules, fd, entry->is_granted ? rules->denied : writing))
            return false;
    }
    /* /dev/stdout leads to the terminal by its name on the host. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd) && !landlock_allow(rules, fd, writing))
            return false;
    return true;
}

/* A second layer behind the namespaces and mounts. Call from inside the finished file tree. */
static bool apply_landlock(const struct view *view, struct error *err)
{
    if (landlock_version() < LANDLOCK_WITH_RENAMES)
        return true;
    struct landlock rules;
    bool is_applied = landlock_begin(&rules,
                                     ACCESS_WRITE_FILE | ACCESS_CHANGE_FOLDER | ACCESS_TRUNCATE |
                                         ACCESS_HOST_SOCKET,
                                     SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS) &&
                      add_rules(&rules, view) && landlock_enforce(&rules);
    fd_close(&rules.ruleset);
    return is_applied || fail_errno(err, "cannot apply the Landlock rules");
}

/* Any rule on files would forbid every mount. */
static bool apply_landlock_scopes(struct error *err)
{
    if (landlock_version() < LANDLOCK_WITH_SCOPES)
        return true;
    struct landlock rules;
    bool is_applied = landlock_begin(&rules, 0, SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS) &&
                      landlock_enforce(&rules);
    fd_close(&rules.ruleset);
    return is_applied || fail_errno(err, "cannot apply the Landlock rules");
}

/* The nesting filter goes without id_filter.h, since a nested namespace has other ids. */
bool confine_self(const struct view *view, bool has_terminal, bool allows_namespaces,
                  struct error *err)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 || !forbid_new_capabilities())
        return fail_errno(err, "cannot drop privileges");
    if (!(allows_namespaces ? apply_landlock_scopes(err) : apply_landlock(view, err)))
        return false;
    has_nesting_filter = allows_namespaces;
    if (!(allows_namespaces ? FILTER_LOAD(nesting_jail_filter, 0) == 0 : confine_calls()) ||
        (has_terminal && !confine_for_terminal()))
        return fail_errno(err, "cannot load the seccomp filter");
    return true;
}

void confine_choose_reported_files(enum reported_files which)
{
    reported_files = which;
}

/* The jail's own filter has killed a call of another architecture, whatever this one says. */
static int load_reporting(const struct sock_filter *rest, size_t count, unsigned long flags)
{
    static const struct sock_filter opens[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_open
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_open, 1, 0),
#endif
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    if (reported_files != REPORT_READS_AND_WRITES)
        return filter_load(rest, count, flags);
    struct sock_filter whole[BPF_MAXINSNS];
    memcpy(whole, opens, sizeof opens);
    memcpy(whole + COUNT_OF(opens), rest, count * sizeof *rest);
    return filter_load(whole, COUNT_OF(opens) + count, flags);
}

int confine_report_calls(bool with_sockets)
{
    const struct sock_filter *filter = with_sockets ? socket_reporting_filter : reporting_filter;
    size_t count = with_sockets ? COUNT_OF(socket_reporting_filter) : COUNT_OF(reporting_filter);
    if (reported_files == REPORT_NO_FILES) {
        filter = with_sockets ? unwatched_socket_filter : unwatched_filter;
        count = with_sockets ? COUNT_OF(unwatched_socket_filter) : COUNT_OF(unwatched_filter);
    }
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    int listener = load_reporting(filter, count, flags | FILTER_WAIT_KILLABLE);
    return listener < 0 && errno == EINVAL && !with_sockets ? load_reporting(filter, count, flags)
                                                            : listener;
}
