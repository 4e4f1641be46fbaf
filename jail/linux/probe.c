/* Tries each facility of Linux that a jail uses, by itself and whatever the project is. */
#include "jail/jail.h"

#include "base/fd.h"
#include "files/layer/layer.h"
#include "jail/linux/cgroup.h"
#include "jail/linux/init/capture.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/overlay.h"
#include "jail/linux/init_start.h"
#include "jail/linux/landlock.h"
#include "jail/linux/namespace_advice.h"
#include "jail/linux/socket_protection.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

static bool enter_namespaces(struct error *err)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    if (unshare(JAIL_NAMESPACES | CLONE_NEWNET) < 0)
        return fail_errno(err, "cannot make namespaces");
    return (init_map_identity(user, group) &&
            mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0) ||
           fail_errno(err, "cannot use the namespaces");
}

static bool try_proc(const void *unused, struct error *err)
{
    (void)unused;
    if (mount_new("proc", NULL, MOUNT_WRITABLE) >= 0)
        return true;
    error_set_errno(err, "cannot mount a /proc");
    err->code = err->code == EPERM ? EOPNOTSUPP : err->code;
    advise_on_masked_proc(err);
    return false;
}

static bool try_namespaces(const void *unused, struct error *err)
{
    (void)unused;
    if (!enter_namespaces(err) || (mount_clone_path(AT_FDCWD, "/", MOUNT_READ_ONLY) < 0 &&
                                   !fail_errno(err, "cannot mount"))) {
        advise_on_namespaces(err);
        return false;
    }
    return probe_in_child(try_proc, NULL, err);
}

static bool try_seccomp(const void *unused, struct error *err)
{
    (void)unused;
    return (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 && confine_calls()) ||
           fail_errno(err, "cannot load a seccomp filter");
}

/* A passing shortage, which a workload could bring about, is no reason to go without a jail. */
bool jail_is_possible(struct error *err)
{
    if (probe_in_child(try_namespaces, NULL, err) && probe_in_child(try_seccomp, NULL, err))
        return true;
    return err->code != EPERM && err->code != EACCES && err->code != ENOSYS &&
           err->code != EINVAL && err->code != EOPNOTSUPP &&
           !(err->code == ENOSPC && advice_namespaces_are_off());
}

static bool try_capture(const void *unused, struct error *err)
{
    (void)unused;
    return enter_namespaces(err) &&
           ((capture_route(IP_VERSION_4) && capture_divert(PLAN_CAPTURE_PORT)) ||
            fail_errno(err, "cannot add the nftables rule"));
}

static bool try_notification(const void *unused, struct error *err)
{
    return try_seccomp(unused, err) &&
           (confine_report_calls(false) >= 0 || fail_errno(err, "cannot get a listener"));
}

static bool try_overlay(const void *entry, struct error *err)
{
    const struct view_entry *layer = entry;
    return enter_namespaces(err) && (overlay_new(layer) >= 0 ||
                                     fail_errno(err, "cannot mount a layer over %s", layer->path));
}

static bool try_home_layer(const struct project *project, struct error *err)
{
    struct layer layer = {.lock = -1};
    const char *lower = project->home[0] ? project->home : project->workspace;
    bool works =
        layer_take_throwaway(&layer, project, err) && layer_prepare(&layer, lower, err) &&
        probe_in_child(
            try_overlay,
            &(struct view_entry){VIEW_LAYER, lower, span_of(layer.path), .is_home = true}, err);
    layer_release(&layer);
    return works;
}

static bool try_cgroups(const void *unused, struct error *err)
{
    (void)unused;
    static const char *const controllers[] = {"memory", "cpu", "pids"};
    cgroup_choose_parent(controllers, COUNT_OF(controllers));
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        struct cgroup group = {0};
        if (!cgroup_make(controllers[i], &group))
            return fail(err, "no group with the %s controller can be made", controllers[i]);
        rmdir(group.path);
        error_set(err, "version %d", group.is_v2 ? 2 : 1);
    }
    return true;
}

/* What follows the first line of an error is its advice. */
static void add_outcome(struct probe_report *report, struct check check, struct error *err)
{
    char *advice = strchr(err->text, '\n');
    if (advice)
        *advice++ = '\0';
    check.detail = err->text;
    check.fix = advice ? advice : check.fix;
    probe_report_add(report, check);
}

static void add_landlock(struct probe_report *report)
{
    char detail[32] = "not offered";
    int version = landlock_version();
    if (version)
        text_format(detail, sizeof detail, "ABI %d", version);
    probe_report_add(
        report, (struct check){
                    "landlock", version >= LANDLOCK_WITH_RENAMES, detail,
                    version ? "mounts alone protect files"
                            : "mounts alone protect files, and the supervisor can open your files",
                    "use Linux 5.19 or later, with landlock in its lsm= list"});
}

static void add_host_sockets(struct probe_report *report)
{
    struct error lack;
    enum socket_protection protection = socket_protection(&lack);
    const char *const details[] = {[SOCKETS_BY_LANDLOCK] = "refused by Landlock",
                                   [SOCKETS_BY_GUARD] = "refused through seccomp notification",
                                   [SOCKETS_BY_MASKS] = lack.text};
    probe_report_add(
        report, (struct check){"host-sockets", protection != SOCKETS_BY_MASKS, details[protection],
                               "Unix sockets of the host are masked only as found at launch",
                               "use a kernel with Landlock ABI 9, or Linux 5.19 with seccomp "
                               "notification and kernel.yama.ptrace_scope below 3"});
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void add_host_checks(struct probe_report *report, bool has_namespaces)
{
    struct utsname system = {0};
    uname(&system);
    probe_report_add(report, (struct check){.name = "kernel", true, system.release});
    if (advice_apparmor_restricts())
        probe_report_add(report, (struct check){"apparmor", has_namespaces,
                                                "it restricts user namespaces, as on Ubuntu",
                                                "no jail can run", APPARMOR_ADVICE});
    bool is_nested =
        exists(COVERS_SOURCES) || exists("/.flatpak-info") || getenv("SANDBOX_RUNTIME");
    if (!is_nested && (exists("/.dockerenv") || exists("/run/.containerenv")))
        probe_report_add(report, (struct check){"container", has_namespaces, "this is a container",
                                                "its default restrictions forbid a jail",
                                                CONTAINER_ADVICE});
    if (strcasestr(system.release, "microsoft") || exists("/run/WSL") || getenv("WSL_DISTRO_NAME"))
        probe_report_add(
            report,
            (struct check){
                .name = "wsl",
                true,
                "Windows programs cannot be started from the jail, and /mnt/wsl and /mnt/wslg are "
                "hidden.\nYour Windows files are readable: consider --hide /mnt/c"});
    if (is_nested)
        probe_report_add(report,
                         (struct check){"outer-jail", has_namespaces, "this is inside another jail",
                                        "jails cannot be nested",
                                        "run sandy-net outside, as the only jail"});
}

void jail_probe(struct probe_report *report, const struct project *project)
{
    struct error err;
    bool has_namespaces = probe_in_child(try_namespaces, NULL, &err);
    add_host_checks(report, has_namespaces);
    add_outcome(report,
                (struct check){"user-namespaces", has_namespaces, .cost = "no jail can run"}, &err);
    add_outcome(report,
                (struct check){"seccomp", probe_in_child(try_seccomp, NULL, &err), NULL,
                               "no jail can run", "use a kernel with CONFIG_SECCOMP_FILTER"},
                &err);
    add_outcome(report,
                (struct check){"seccomp-notification", probe_in_child(try_notification, NULL, &err),
                               NULL,
                               "attempts on files are not logged, and new protected names are "
                               "moved aside, not refused",
                               "run outside the program that holds the one listener; on WSL2, "
                               "turn mirrored networking off"},
                &err);
    add_landlock(report);
    add_host_sockets(report);
    if (has_namespaces) {
        add_outcome(report,
                    (struct check){"capture", probe_in_child(try_capture, NULL, &err), NULL,
                                   "programs that ignore proxy variables reach only ports 22, 80, "
                                   "443 and those in rules",
                                   "sudo modprobe -a nf_tables nft_tproxy"},
                    &err);
        add_outcome(
            report,
            (struct check){
                "overlay", try_home_layer(project, &err), NULL,
                "the home folder is read-only but for some caches, and --overlay may fail",
                "keep SANDY_HOME on a local file system, and mounts out of the home folder"},
            &err);
    }
    add_outcome(report,
                (struct check){"cgroups", probe_in_child(try_cgroups, NULL, &err), NULL,
                               "--memory, --cpus and --pids fall back to weaker limits",
                               "run in a systemd user session with those controllers delegated"},
                &err);
}
