#include "jail/container/init/engine_limits.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/container/setup.h"

/* The same value in cgroup v2 and v1. `key` starts its line, or is NULL for the first word. */
struct cgroup_value {
    const char *files[2], *key;
};

static const struct cgroup_value settings[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {.files = {"memory.max", "memory/memory.limit_in_bytes"}},
    [LIMIT_CPUS] = {.files = {"cpu.max", "cpu/cpu.cfs_quota_us"}},
    [LIMIT_PIDS] = {.files = {"pids.max", "pids/pids.max"}},
};

static const struct cgroup_value hits[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {{"memory.events", "memory/memory.oom_control"}, "oom_kill"},
    [LIMIT_PIDS] = {{"pids.events", "pids/pids.events"}, "max"},
};

static bool is_set_by_engine[LIMIT_COUNT];

/* 0 if there is none, or it is no number. */
static uint64_t read_value(const struct cgroup_value *value)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(value->files) && !buffer_length(&text); i++) {
        char path[PATH_MAX];
        if (value->files[i] && path_join(path, "/sys/fs/cgroup", value->files[i]))
            (void)!file_read(AT_FDCWD, path, &text);
    }
    struct span rest = buffer_span(&text);
    struct span word;
    uint64_t number;
    while (value->key && span_next_word(&rest, " \n", &word) && !span_equals(word, value->key))
        continue;
    return span_next_word(&rest, " \n", &word) && span_to_number(word, UINT64_MAX, &number) ? number
                                                                                            : 0;
}

bool engine_limits_complete(const struct limits *wanted, struct limit_plan *plan, struct error *err)
{
    const uint64_t most[LIMIT_COUNT] = {[LIMIT_MEMORY] = wanted->of[LIMIT_MEMORY],
                                        [LIMIT_CPUS] = 100 * wanted->of[LIMIT_CPUS],
                                        [LIMIT_PIDS] =
                                            wanted->of[LIMIT_PIDS] + CONTAINER_THREADS_OF_INIT};
    for (enum limit kind = 0; kind < LIMIT_COUNT; kind++) {
        uint64_t actual = wanted->of[kind] ? read_value(&settings[kind]) : 0;
        is_set_by_engine[kind] = actual && actual <= most[kind];
        if (!wanted->of[kind] || is_set_by_engine[kind])
            continue;
        if (kind == LIMIT_PIDS && getuid() == 0)
            return fail(err, "--pids: the engine has set no limit, and root obeys no other");
        notice("the engine has set no limit, so %s %s", limit_kinds[kind].option,
               limit_kinds[kind].weaker);
        limits_set_weaker(plan, kind, wanted->of[kind]);
    }
    return true;
}

enum limit engine_limits_find_reached(void)
{
    enum limit kind = 0;
    while (kind < LIMIT_COUNT && !(is_set_by_engine[kind] && read_value(&hits[kind])))
        kind++;
    return kind;
}
