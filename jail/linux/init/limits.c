#include "jail/linux/init/limits.h"

#include "base/fd.h"
#include "jail/linux/init/socket_guard.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    THREADS_OF_INIT = 3 /* which RLIMIT_NPROC counts too */
};

const struct limit_kind limit_kinds[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"--memory", "memory",
                      "limits the heap of each process, not their sum, nor files in /tmp"},
    [LIMIT_CPUS] = {"--cpus", "cpu",
                    "only picks whole CPUs to start on, and the workload can pick others"},
    [LIMIT_PIDS] = {"--pids", "pids",
                    "is a resource limit, which before Linux 5.14 counts all of your processes"},
};

void limits_set_weaker(struct limit_plan *limits, enum limit kind, uint64_t value)
{
    uint64_t *weaker[LIMIT_COUNT] = {[LIMIT_MEMORY] = &limits->heap_bytes,
                                     [LIMIT_CPUS] = &limits->cpu_thousandths,
                                     [LIMIT_PIDS] = &limits->processes};
    *weaker[kind] = value;
}

static bool pick_cpus(uint64_t thousandths)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return false;
    uint64_t kept = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && 1000 * kept++ >= thousandths)
            CPU_CLR(cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

static bool lower_limit(__rlimit_resource_t which, uint64_t value)
{
    struct rlimit limit;
    return getrlimit(which, &limit) == 0 &&
           setrlimit(which, &(struct rlimit){SMALLER(limit.rlim_cur, value),
                                             SMALLER(limit.rlim_max, value)}) == 0;
}

bool limits_enter(const struct limit_plan *limits, bool guards_sockets)
{
    unsigned threads = THREADS_OF_INIT + (guards_sockets ? SOCKET_GUARD_IDLE_THREADS : 0U);
    for (size_t i = 0; i < MOST_CGROUPS; i++)
        if (limits->cgroups[i] >= 0 && !fd_write_all(limits->cgroups[i], "0", 1))
            return false;
    return (!limits->heap_bytes || lower_limit(RLIMIT_DATA, limits->heap_bytes)) &&
           (!limits->cpu_thousandths || pick_cpus(limits->cpu_thousandths)) &&
           (!limits->processes || lower_limit(RLIMIT_NPROC, limits->processes + threads));
}
