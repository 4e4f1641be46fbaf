#include "jail/darwin/backend.h"

/* Relative to the home folder. docs/macos.md publishes this list. */
static const char *const credentials[] = {
    "Library/Keychains",
    "Library/Cookies",
    "Library/Safari",
    "Library/Mail",
    "Library/Messages",
    "Library/Containers",
    "Library/Group Containers",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Chromium",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Microsoft Edge",
    "Library/Application Support/Firefox",
    NULL,
};

static const struct view_entry private_folders[] = {
    {VIEW_SCRATCH, "/dev", .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/tmp", .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/var/tmp", .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/private/var/run", .rank = RANK_LEVEL},
    {VIEW_SCRATCH, "/private/var/folders", .rank = RANK_LEVEL},
    {0},
};

static const char *const system_folders[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/opt",
    "/etc",
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/Applications/Xcode.app",
    "/var/db/timezone",
    "/var/db/xcode_select_link",
    "/var/select",
    "/nix/store",
    NULL,
};

static const char no_cgroups[] = "on macOS, which has no cgroups";

static const char no_mounts[] = "on macOS, which has no bind mounts";

static const char no_exec_calls[] = "on macOS, where sandy-net cannot hear which programs start";

static const struct refused_option refused_options[] = {
    {OPTION_DELEGATE, "on macOS, where a sandbox cannot start another"},
    {OPTION_MEMORY, no_cgroups},
    {OPTION_CPUS, no_cgroups},
    {OPTION_PIDS, no_cgroups},
    {OPTION_UPSTREAM_PAC, "on macOS, where the script cannot be confined"},
    {OPTION_OVERLAY, "on macOS, which has no overlay mounts"},
    {OPTION_DEVICE, no_mounts},
    {OPTION_GPU, no_mounts},
    {OPTION_GPG_AGENT, no_mounts},
    {OPTION_ALLOW_COMMAND, no_exec_calls},
    {OPTION_DENY_COMMAND, no_exec_calls},
    {OPTION_KEEP_FD, "on macOS"},
    {0},
};

static bool can_nest_namespaces(struct error *lack)
{
    return fail(lack, "on macOS, which has no namespaces");
}

static const struct trust_service trustd = {
    .bundle = "/etc/ssl/cert.pem",
    .warning =
        "WARNING: with --trustd, the command can make macOS contact any host, past the proxy\n"
        "  and the log",
};

const struct backend seatbelt_backend = {
    .files = {.guards_sockets = true,
              .private_folders = private_folders,
              .system_folders = system_folders,
              .credentials = credentials},
    .refused_options = refused_options,
    .lacks_own_ports = "on macOS, where the jail shares the host's ports",
    .lacks_live_changes = "on macOS, where a running jail cannot be changed or entered",
    .can_nest_namespaces = can_nest_namespaces,
    .trust_service = &trustd,
    .publish_warning =
        "WARNING: Seatbelt cannot keep a port of --publish to loopback, so the command can\n"
        "  offer it to your network",
    .has_profile = true,
};
