/* What the Linux back end declares to the planner. */
#include "jail/jail.h"
#include "jail/linux/landlock.h"
#include "jail/linux/layer_join.h"
#include "jail/linux/socket_protection.h"

#include <unistd.h>

#define MASKED_SOCKETS "host sockets are masked only as found at launch"
#define OPEN_FILES "the supervisor can open the user's files"

static const struct view_entry private_folders[] = {
    {VIEW_DEVICES, "/dev", .rank = RANK_FIXED},
    {VIEW_PROCESSES, "/proc", .rank = RANK_FIXED},
    {VIEW_SCRATCH, "/dev/shm", {"1777", 4}, .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/run", {"0755", 4}, .rank = RANK_FIXED},
    {VIEW_SCRATCH, "/tmp", {"1777", 4}, .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/var/tmp", {"1777", 4}, .rank = RANK_LEVEL, .is_optional = true},
    {0},
};

/* NixOS keeps its programs and drivers there. */
static const char *const always_shown[] = {"/run/current-system", "/run/opengl-driver",
                                           "/nix/store", NULL};

static const char *const system_folders[] = {"/usr",    "/bin", "/sbin", "/lib", "/lib32", "/lib64",
                                             "/libx32", "/etc", "/opt",  "/sys", NULL};

/* WSL keeps the sockets of its desktop and of other distributions there. */
static const struct hidden_path hidden_paths[] = {
    {"/mnt/wsl", "/run/WSL"}, {"/mnt/wslg", "/run/WSL"}, {0}};

/* The socket guard takes the place of Landlock's rules, and its threads check new mounts. */
static bool can_nest_namespaces(struct error *lack)
{
    if (geteuid() == 0)
        return fail(lack, "to root, whom the kernel maps into a namespace only with a capability "
                          "that the jail does not give; run as another user");
    return socket_guard_is_possible(lack) || fail_within(lack, "on this machine");
}

const struct backend *jail_backend(void)
{
    static struct backend backend = {.files = {.can_mount = true,
                                               .can_overlay = true,
                                               .join_layer = layer_join,
                                               .can_hold = true,
                                               .can_stop_watching = true,
                                               .private_folders = private_folders,
                                               .always_shown = always_shown,
                                               .system_folders = system_folders,
                                               .hidden_paths = hidden_paths},
                                     .can_keep_fds = true,
                                     .can_judge_commands = true,
                                     .can_nest_namespaces = can_nest_namespaces};
    backend.files.guards_sockets = socket_protection(NULL) != SOCKETS_BY_MASKS;
    if (backend.files.guards_sockets)
        backend.weaknesses = landlock_version() ? NULL : OPEN_FILES;
    else
        backend.weaknesses =
            landlock_version() ? MASKED_SOCKETS : MASKED_SOCKETS ", and " OPEN_FILES;
    return &backend;
}
