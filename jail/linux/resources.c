#include "jail/linux/resources.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CPU_PERIOD_US = 100000
};

/* Without swap accounting there is no such file, and the limit is on what is resident. */
static bool set_if_present(const struct cgroup *group, const char *file, const char *value)
{
    return cgroup_set(group, file, value) || errno == ENOENT;
}

static bool set_limit(const struct cgroup *group, enum limit kind, uint64_t limit)
{
    char value[48];
    text_format(value, sizeof value, "%" PRIu64,
                kind == LIMIT_CPUS ? limit * CPU_PERIOD_US / 1000 : limit);
    if (kind == LIMIT_PIDS)
        return cgroup_set(group, "pids.max", value);
    if (kind == LIMIT_CPUS)
        return cgroup_set(group, group->is_v2 ? "cpu.max" : "cpu.cfs_quota_us", value);
    if (group->is_v2)
        return cgroup_set(group, "memory.max", value) &&
               set_if_present(group, "memory.swap.max", "0");
    return cgroup_set(group, "memory.limit_in_bytes", value) &&
           set_if_present(group, "memory.memsw.limit_in_bytes", value);
}

/* The kernel exempts the real root, who owns its own files, from RLIMIT_NPROC. */
static bool is_real_root(void)
{
    struct stat status;
    return getuid() == 0 && stat("/proc/version", &status) == 0 && status.st_uid == 0;
}

static bool prepare(struct resource *resource, enum limit kind, struct error *err)
{
    if (!cgroup_make(limit_kinds[kind].controller, &resource->group)) {
        if (kind == LIMIT_PIDS && is_real_root())
            return fail(err, "--pids: no cgroup can be made here, and root obeys no other limit");
        notice("no cgroup can be made here, so %s %s", limit_kinds[kind].option,
               limit_kinds[kind].weaker);
        return true;
    }
    char path[PATH_MAX];
    resource->members = path_join(path, resource->group.path, "cgroup.procs")
                            ? open(path, O_WRONLY | O_CLOEXEC)
                            : -1;
    if (resource->members < 0 || !set_limit(&resource->group, kind, resource->limit))
        return fail_errno(err, "%s: cannot set the limit in %s", limit_kinds[kind].option,
                          resource->group.path);
    return true;
}

bool resources_prepare(struct resources *resources, struct limits limits, struct error *err)
{
    const char *controllers[LIMIT_COUNT];
    size_t count = 0;
    for (enum limit kind = 0; kind < LIMIT_COUNT; kind++)
        if (limits.of[kind])
            controllers[count++] = limit_kinds[kind].controller;
    if (count)
        cgroup_choose_parent(controllers, count);
    for (enum limit kind = 0; kind < LIMIT_COUNT; kind++) {
        resources->each[kind].limit = limits.of[kind];
        if (limits.of[kind] && !prepare(&resources->each[kind], kind, err))
            return false;
    }
    return true;
}

struct limit_plan resources_plan(const struct resources *resources)
{
    struct limit_plan limits = {0};
    _Static_assert((int)LIMIT_COUNT == MOST_CGROUPS, "each limit may have a group");
    for (enum limit kind = 0; kind < LIMIT_COUNT; kind++) {
        const struct resource *resource = &resources->each[kind];
        limits.cgroups[kind] = resource->group.path[0] ? resource->members : -1;
        limits_set_weaker(&limits, kind, resource->group.path[0] ? 0 : resource->limit);
    }
    return limits;
}

const char *resources_release(struct resources *resources)
{
    const struct cgroup *memory = &resources->each[LIMIT_MEMORY].group;
    const char *reached = NULL;
    if (cgroup_count(memory, memory->is_v2 ? "memory.events" : "memory.oom_control", "oom_kill"))
        reached = limit_kinds[LIMIT_MEMORY].option;
    else if (cgroup_count(&resources->each[LIMIT_PIDS].group, "pids.events", "max"))
        reached = limit_kinds[LIMIT_PIDS].option;
    for (struct resource *resource = resources->each; resource < resources->each + LIMIT_COUNT;
         resource++) {
        if (resource->group.path[0]) {
            fd_close(&resource->members);
            rmdir(resource->group.path);
        }
    }
    return reached;
}
