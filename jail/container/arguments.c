#include "jail/container/arguments.h"

#include "jail/jail.h"

#include <inttypes.h>

/* Some of these are defaults, which an engine's own settings can change. */
static const char *const common[] = {
    "run", "--rm", "--pull=never", "--network=none", "--cap-drop=ALL",
    "--security-opt=no-new-privileges", "--read-only", "--ipc=private", "--init=false",
    "--no-healthcheck", "--log-driver=none", "--sig-proxy=false", "--workdir=/",
    "--label=sandy-net",
    /* SELinux would need the workspace relabelled, and would keep init from the runner's socket. */
    "--security-opt=label=disable",
    /* For DNS, and for the connections that are captured on ports 22, 80 and 443. */
    "--sysctl=net.ipv4.ip_unprivileged_port_start=0", NULL};

static const char *const for_podman[] = {
    "--pid=private",   "--uts=private",         "--http-proxy=false",      "--env-host=false",
    "--systemd=false", "--image-volume=ignore", "--read-only-tmpfs=false", NULL};

/* The client would fill these in from ~/.docker/config.json, with the parent proxy's password. */
static const char *const for_docker[] = {
    "--env=HTTP_PROXY=", "--env=HTTPS_PROXY=", "--env=FTP_PROXY=",
    "--env=ALL_PROXY=",  "--env=http_proxy=",  "--env=https_proxy=",
    "--env=ftp_proxy=",  "--env=all_proxy=",   NULL};

static bool add_groups(struct strings *words)
{
    int count = getgroups(0, NULL);
    gid_t *groups = calloc((size_t)LARGER(count, 1), sizeof *groups);
    bool are_added = groups && (count = getgroups(count, groups)) >= 0;
    for (int i = 0; are_added && i < count; i++)
        are_added = strings_adopt(words, text_new("--group-add=%u", groups[i]));
    free(groups);
    return are_added;
}

/* Whatever the id inside, the command is the user on the host. */
static bool add_user(const struct engine *engine, struct strings *words)
{
    if (engine->is_rootless && !engine->is_podman)
        return strings_add(words, "--user=0:0");
    return strings_adopt(words, text_new("--user=%u:%u", geteuid(), getegid())) &&
           (engine->is_rootless ? strings_add(words, "--userns=keep-id")
                                : strings_add(words, "--userns=host") && add_groups(words));
}

static bool add_limits(const struct limits *limits, struct strings *words)
{
    uint64_t memory = limits->of[LIMIT_MEMORY];
    uint64_t cpus = limits->of[LIMIT_CPUS];
    uint64_t pids = limits->of[LIMIT_PIDS];
    /* Unlike --cpus, a quota may be more than the machine has. */
    return (!memory || (strings_adopt(words, text_new("--memory=%" PRIu64, memory)) &&
                        strings_adopt(words, text_new("--memory-swap=%" PRIu64, memory)))) &&
           (!cpus || (strings_add(words, "--cpu-period=100000") &&
                      strings_adopt(words, text_new("--cpu-quota=%" PRIu64, 100 * cpus)))) &&
           (!pids || strings_adopt(words, text_new("--pids-limit=%" PRIu64,
                                                   pids + CONTAINER_THREADS_OF_INIT)));
}

/* Both engines read --mount as a line of CSV. */
static void add_field(struct buffer *line, const char *key, const char *path)
{
    buffer_format(line, ",\"%s=", key);
    for (; *path; path++)
        buffer_add(line, *path == '"' ? "\"\"" : path, *path == '"' ? 2 : 1);
    buffer_add_text(line, "\"");
}

static bool add_mount(const struct container_mount *mount, struct strings *words)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_text(&line, "--mount=type=bind");
    add_field(&line, "source", mount->source);
    add_field(&line, "target", mount->target);
    buffer_add_text(&line, mount->facts.is_read_only ? ",readonly" : "");
    buffer_add_u8(&line, 0);
    return !line.failed && strings_add(words, buffer_bytes(&line));
}

bool container_arguments(const struct engine *engine, struct strings *words)
{
    const struct container_orders *orders = engine->orders;
    bool are_added = strings_add_all(words, common) &&
                     strings_add_all(words, engine->is_podman ? for_podman : for_docker) &&
                     strings_adopt(words, text_new("--name=%s", path_basename(orders->folder))) &&
                     strings_adopt(words, text_new("--hostname=%s", orders->host_name)) &&
                     add_user(engine, words) && add_limits(&orders->setup.values.limits, words);
    for (size_t i = 0; are_added && i < orders->setup.mount_count; i++)
        are_added = add_mount(&orders->setup.mounts[i], words);
    return are_added &&
           strings_add(words, "--entrypoint=" CONTAINER_ENTRY_FOLDER "/" CONTAINER_INIT_NAME) &&
           strings_add_all(
               words, (const char *[]){orders->image, JAIL_ENTRY_WORD, CONTAINER_INIT_WORD, NULL});
}
