#include "files/devices.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/view_links.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FOLDER_LEVELS = 4
};

/* The jail has these anyway, or its own in their place. */
static const char standard_nodes[] =
    "/dev/null,/dev/zero,/dev/full,/dev/random,/dev/urandom,/dev/tty,/dev/ptmx,/dev/pts/ptmx,"
    "/dev/stdin,/dev/stdout,/dev/stderr";

/* Memory, raw disks, keyboards, consoles and the channel to a hypervisor. */
static const char *const far_reaching_nodes[] = {
    "/dev/mem",     "/dev/port", "/dev/sg[0-9]*", "/dev/nvme*",     "/dev/ng[0-9]*", "/dev/uinput",
    "/dev/input/*", "/dev/uhid", "/dev/vcs*",     "/dev/tty[0-9]*", "/dev/*vsock",   NULL,
};

/* Not the nodes /dev/dri/card*, which drive the screens. /dev/dxg is the GPU under WSL. */
static const char *const gpu_nodes[] = {
    "/dev/nvidia*",
    "/dev/nvidia-caps/*",
    "/dev/kfd",
    "/dev/dri/renderD*",
    "/dev/dri/by-path/*-render",
    "/dev/dxg",
    NULL,
};

/* Drivers read these besides /sys and /proc/driver, which every level shows. */
static const char *const gpu_files[] = {"/run/opengl-driver-32", "/run/nvidia/driver",
                                        "/run/udev/data/c226:*", NULL};

static const char *const gpu_variables[] = {
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "DRI_PRIME",
    NULL,
};

static mode_t type_of(const char *path)
{
    struct stat status;
    return checked_stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static bool can_open(const char *path)
{
    return checked_access(path, R_OK) == 0 || checked_access(path, W_OK) == 0;
}

static bool is_usable(const char *path)
{
    return S_ISCHR(type_of(path)) && can_open(path);
}

/* A disk has to be named by itself. */
static bool list_usable(const char *path, unsigned levels, struct strings *nodes, struct error *err)
{
    AUTO_FOLDER DIR *folder = checked_opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char inner[PATH_MAX];
        if (!path_join(inner, path, entry.name))
            continue;
        if (entry.type == DT_DIR && levels && !list_usable(inner, levels - 1, nodes, err))
            return false;
        if (is_usable(inner) && !strings_add(nodes, inner))
            return fail_memory(err);
    }
    return true;
}

static bool is_standard(const char *path)
{
    char real[PATH_MAX];
    return value_lists(standard_nodes, path) ||
           (checked_realpath(path, real) && value_lists(standard_nodes, real));
}

/* Such as /dev/snd, but not /dev/shm, which is a file system of its own. */
static bool is_device_folder(const char *path)
{
    char real[PATH_MAX];
    struct stat dev;
    struct stat status;
    return checked_realpath(path, real) && text_starts_with(real, "/dev/") &&
           !path_is_within(real, "/dev/shm") && checked_stat(real, &status) == 0 &&
           S_ISDIR(status.st_mode) && checked_stat("/dev", &dev) == 0 &&
           dev.st_dev == status.st_dev;
}

static bool point_out_unusable(struct file_plan *files, const struct given_paths *given,
                               enum option_id option, struct error *err)
{
    for (size_t i = 0; i < given->of[option].count; i++) {
        const char *path = given->of[option].items[i];
        mode_t type = type_of(path);
        if ((S_ISCHR(type) || S_ISBLK(type)) &&
            !file_plan_add_notice(
                files,
                text_new("--%s %s: the jail cannot open that device without --device",
                         option_table[option].name, path),
                err))
            return false;
    }
    return true;
}

/* A plain mount of /dev/null would take the use of it away. */
static void drop_standard_nodes(struct strings *paths)
{
    for (size_t i = paths->count; i-- > 0;)
        if (is_standard(paths->items[i]))
            strings_remove(paths, i);
}

bool devices_take_from_writes(struct file_plan *files, struct given_paths *given, struct error *err)
{
    struct strings *writes = &given->of[OPTION_WRITE];
    drop_standard_nodes(writes);
    drop_standard_nodes(&given->of[OPTION_READ]);
    drop_standard_nodes(&given->of[OPTION_DEVICE]);
    for (size_t i = writes->count; i-- > 0;) {
        AUTO_STRINGS struct strings nodes = {0};
        if (is_device_folder(writes->items[i]) &&
            !list_usable(writes->items[i], MOST_FOLDER_LEVELS, &nodes, err))
            return false;
        if (!nodes.count && !is_usable(writes->items[i]))
            continue;
        if (!strings_add(&given->of[OPTION_DEVICE], writes->items[i]))
            return fail_memory(err);
        strings_remove(writes, i);
    }
    return point_out_unusable(files, given, OPTION_WRITE, err) &&
           point_out_unusable(files, given, OPTION_READ, err);
}

struct granting {
    struct file_plan *files;
    const struct given_paths *given;
    size_t count;
    struct error *err;
};

static bool fail_for_access(const char *path, struct error *err)
{
    error_set(err, "you may not open %s, also outside the jail", path);
    return fail_advising(err, "`ls -l` shows the group that you have to be in.");
}

static bool reaches_far(const char *real)
{
    for (const char *const *glob = far_reaching_nodes; *glob; glob++)
        if (!fnmatch(*glob, real, 0))
            return true;
    return S_ISBLK(type_of(real));
}

static bool grant_node(struct granting *granting, const char *path)
{
    struct file_plan *files = granting->files;
    struct error *err = granting->err;
    char real[PATH_MAX];
    if (!project_check_links(files->project, path, &files->trees, err))
        return false;
    if (!checked_realpath(path, real))
        return fail_errno(err, "%s", path);
    if (path_is_within(real, "/dev/pts") || !strcmp(real, "/dev/console"))
        return fail(err, "%s is a terminal, and the jail has its own; pass it with --keep-fd",
                    real);
    if (!can_open(real))
        return fail_for_access(path, err);
    granting->count++;
    if (is_standard(real) || given_paths_hide(granting->given, path))
        return true;
    struct view_entry entry = {VIEW_READ, path, .rank = RANK_USER, .is_granted = true,
                               .is_device = true};
    bool is_new = !view_at(&files->view, real)->is_device;
    return view_put_resolved(&files->view, entry, err) &&
           (!is_new || !reaches_far(real) ||
            file_plan_add_notice(
                files, text_new("warning: through %s the command can act outside the jail", real),
                err));
}

static bool grant_folder(struct granting *granting, const char *path)
{
    AUTO_STRINGS struct strings nodes = {0};
    if (!list_usable(path, MOST_FOLDER_LEVELS, &nodes, granting->err))
        return false;
    for (size_t i = 0; i < nodes.count; i++)
        if (!grant_node(granting, nodes.items[i]))
            return false;
    return nodes.count ||
           fail(granting->err, "%s holds no character device that you may open", path);
}

static bool grant_path(struct granting *granting, const char *path)
{
    char real[PATH_MAX];
    struct error *err = granting->err;
    if (!checked_realpath(path, real))
        return fail_errno(err, "%s", path);
    mode_t type = type_of(real);
    if (S_ISCHR(type) || S_ISBLK(type))
        return grant_node(granting, path);
    if (!S_ISDIR(type))
        return fail(err, "%s is not a device", path);
    if (path_is_within("/dev", real))
        return fail(err, "%s holds every device; name those that the command needs", path);
    return grant_folder(granting, path);
}

/* Only the last component of each is a pattern. */
static bool list_matches(const char *const *globs, struct strings *paths, struct error *err)
{
    for (; *globs; globs++) {
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", *globs);
        AUTO_FOLDER DIR *folder = path_to_parent(parent) ? checked_opendir(parent) : NULL;
        for (struct folder_entry entry; folder_next(folder, &entry);)
            if (!fnmatch(path_basename(*globs), entry.name, 0) &&
                !strings_adopt(paths, text_new("%s/%s", parent, entry.name)))
                return fail_memory(err);
    }
    return true;
}

static bool grant_gpu_nodes(struct granting *granting)
{
    AUTO_STRINGS struct strings nodes = {0};
    const char *closed = NULL;
    granting->count = 0;
    if (!list_matches(gpu_nodes, &nodes, granting->err))
        return false;
    for (size_t i = 0; i < nodes.count; i++) {
        const char *node = nodes.items[i];
        if (!S_ISCHR(type_of(node)))
            continue;
        if (can_open(node) && !grant_node(granting, node))
            return false;
        /* Some of NVIDIA's are always only root's. */
        if (!closed && !can_open(node) && !path_is_within(node, "/dev/nvidia-caps"))
            closed = node;
    }
    if (!granting->count)
        return closed ? fail_for_access(closed, granting->err)
                      : fail(granting->err,
                             "there is no /dev/nvidia*, /dev/kfd, /dev/dri/renderD* or /dev/dxg");
    return !closed ||
           file_plan_add_notice(
               granting->files,
               text_new("--gpu: you may not open %s, so the jail goes without it", closed),
               granting->err);
}

static bool show_gpu_files(struct file_plan *files, struct error *err)
{
    AUTO_STRINGS struct strings paths = {0};
    if (!list_matches(gpu_files, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (!view_put_resolved(&files->view,
                               (struct view_entry){VIEW_READ, paths.items[i], .is_optional = true},
                               err))
            return false;
    return true;
}

/* The driver would have a setuid program make that node at its first use, which no jail can run. */
static bool point_out_missing_node(struct file_plan *files, struct error *err)
{
    return !type_of("/dev/nvidiactl") || type_of("/dev/nvidia-uvm") ||
           file_plan_add_notice(
               files,
               text_new("--gpu: CUDA needs /dev/nvidia-uvm, which does not exist yet\n"
                        "  Run `nvidia-modprobe -u -c 0` outside the jail."),
               err);
}

static bool grant_gpu(struct granting *granting, const struct file_inputs *inputs)
{
    struct file_plan *files = granting->files;
    for (const char *const *name = gpu_variables; *name; name++)
        if (!file_plan_pass_variable(files, *name, file_inputs_variable(inputs, *name),
                                     granting->err))
            return false;
    return grant_gpu_nodes(granting) && show_gpu_files(files, granting->err) &&
           point_out_missing_node(files, granting->err);
}

bool devices_grant(struct file_plan *files, const struct file_inputs *inputs,
                   const struct given_paths *given, struct error *err)
{
    const struct strings *paths = &given->of[OPTION_DEVICE];
    struct granting granting = {files, given, 0, err};
    if (given->unmatched_devices.count)
        return fail(err, "--device: nothing matches %s", given->unmatched_devices.items[0]);
    for (size_t i = 0; i < paths->count; i++)
        if (!grant_path(&granting, paths->items[i]))
            return fail_within(err, "--device");
    return !config_flag(inputs->config, OPTION_GPU) || grant_gpu(&granting, inputs) ||
           fail_within(err, "--gpu");
}
