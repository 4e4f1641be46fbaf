#include "jail/linux/supervisor_files.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "jail/linux/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>

enum {
    READ = ACCESS_READ_FILE | ACCESS_LIST_FOLDER
};

/* Libraries, and what they read for name lookup, TLS and Kerberos. */
static const char *const system_paths[] = {
    "/usr",
    "/lib",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/gnu/store",
    "/proc",
    "/sys",
    "/dev/random",
    "/dev/urandom",
    "/run/systemd",
    "/var/cache/nscd",
    "/var/db",
    "/var/lib/sss",
    "/var/lib/ca-certificates",
    "/var/kerberos",
};

struct builder {
    struct landlock rules;
    const char *home;
    int error;
};

static void allow(struct builder *builder, const char *path, uint64_t rights);

static void allow_entries(struct builder *builder, const char *path, uint64_t rights)
{
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
    char below[PATH_MAX];
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (entry.type != DT_LNK && path_join(below, path, entry.name))
            allow(builder, below, rights);
}

/* A rule covers all below it, so a folder that holds the home gets one for each other entry. */
static void allow(struct builder *builder, const char *path, uint64_t rights)
{
    char real[PATH_MAX];
    AUTO_CLOSE int fd = path_resolve(path, real, NULL) ? open(real, O_PATH | O_CLOEXEC) : -1;
    if (fd < 0 && (errno == ENOMEM || errno == EMFILE || errno == ENFILE))
        builder->error = errno;
    if (fd < 0 || !strcmp(real, builder->home))
        return;
    if (builder->home[0] && path_is_within(builder->home, real))
        allow_entries(builder, real, rights);
    else if (!landlock_allow(&builder->rules, fd, rights) && errno != EBADFD) /* a pipe */
        builder->error = errno;
}

static void allow_folder_of(struct builder *builder, const char *file)
{
    char real[PATH_MAX];
    if (path_resolve(file, real, NULL) && path_to_parent(real) && real[1])
        allow(builder, real, READ);
}

/* Plug-ins lie beside their libraries, which may be in a prefix of the user's. */
static int allow_plug_ins(struct dl_phdr_info *library, size_t size, void *builder)
{
    (void)size;
    const char *path = library->dlpi_name;
    if (path[0] == '/' && !text_starts_with(path, "/lib") && !text_starts_with(path, "/usr/"))
        allow_folder_of(builder, path);
    return 0;
}

static void add_rules(struct builder *builder, const struct supervisor_access *access)
{
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        allow(builder, system_paths[i], READ);
    allow_folder_of(builder, "/etc/resolv.conf"); /* often a link to a file that gets replaced */
    dl_iterate_phdr(allow_plug_ins, builder);
    allow(builder, "/dev/null", READ | ACCESS_WRITE_FILE);
    allow(builder, "/sys/fs/cgroup", ACCESS_LIST_FOLDER | ACCESS_READ_FILE | ACCESS_REMOVE_FOLDER);
    if (access->control_folder)
        allow(builder, access->control_folder, ACCESS_LIST_FOLDER | ACCESS_REMOVE_FILE);
    for (size_t i = 0; i < access->readable.count; i++)
        allow(builder, access->readable.items[i], READ);
}

bool supervisor_files_restrict(const struct supervisor_access *access)
{
    struct builder builder = {.home = access->home};
    if (!landlock_version())
        return true;
    if (!landlock_begin(
            &builder.rules,
            ACCESS_EXECUTE | READ | ACCESS_WRITE_FILE | ACCESS_CHANGE_FOLDER | ACCESS_TRUNCATE, 0))
        return false;
    add_rules(&builder, access);
    errno = builder.error;
    bool is_enforced = !builder.error && landlock_enforce(&builder.rules);
    fd_close(&builder.rules.ruleset);
    return is_enforced;
}
