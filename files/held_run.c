#include "files/held_run.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held_host.h"
#include "files/held_mount.h"
#include "files/held_passing.h"
#include "files/held_paths.h"

#include <errno.h>
#include <string.h>

enum {
    FIRST_MOVE = 1000000 /* moved files are numbered, and the sweep counts its own from 1 */
};

struct seen {
    uint64_t stamp; /* of the host's side, when the copy was last in step */
    bool has_failed;
    bool was_taken_away; /* so no mount kept the jail from making the name */
};

/* One step on one copy, under the store's lock. */
struct step {
    struct held_run *run;
    struct held_copy copy;
    struct held_versions versions;
    uint64_t stamp;
};

bool held_run_begin(struct held_run *run, const struct file_plan *files, struct recorder log,
                    struct error *err)
{
    *run = (struct held_run){
        .files = files,
        .log = log,
        .quarantine = {.project = files->project, .log = log, .count = FIRST_MOVE},
        .jail_root = -1,
        .mounts = -1};
    return held_store_open(&run->store, files->project->folder, err);
}

static void report_loss(void *context, const char *path, const char *kept)
{
    struct held_run *run = context;
    held_print_loss(NULL, path, kept);
    recorder_add(&run->log, &(struct event){.kind = EVENT_FILE,
                                            .verdict = VERDICT_DENY,
                                            .op = "write",
                                            .path = path,
                                            .reason = "moved-aside",
                                            .detail = kept,
                                            .is_announced = true});
}

struct held_losses held_run_losses(struct held_run *run)
{
    return (struct held_losses){report_loss, run};
}

static void name_source(const char *root, char *source)
{
    project_name(root, source);
    text_append(source, PATH_MAX, "/" HELD_JAIL);
}

static bool is_copy(const struct held_run *run, const char *root, const struct stat *status)
{
    char source[PATH_MAX];
    struct stat copy;
    name_source(root, source);
    return fstatat(run->store.folder, source, &copy, AT_SYMLINK_NOFOLLOW) == 0 &&
           copy.st_dev == status->st_dev && copy.st_ino == status->st_ino;
}

bool held_run_is_copy(const struct held_run *run, const char *root, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && is_copy(run, root, &status);
}

bool held_run_is_shown(const struct held_run *run, const char *root)
{
    struct stat status;
    AUTO_CLOSE int parent = folder_open_parent(run->jail_root, root + 1);
    return parent >= 0 && fstatat(parent, path_basename(root), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           is_copy(run, root, &status);
}

static bool mount_copy(const struct held_run *run, const char *root)
{
    if (held_run_is_shown(run, root))
        return true;
    struct held_mount request = {0};
    name_source(root, request.source);
    text_format(request.target, sizeof request.target, "%s", root);
    int answer;
    AUTO_CLOSE int none = -1;
    return fd_send_packet(run->mounts, &request, sizeof request, -1) &&
           fd_receive_packet(run->mounts, &answer, sizeof answer, &none) && !(errno = answer);
}

/* Git would take an empty file for a new one. What git cannot give back never leaves its place. */
static bool may_take_away(const struct step *step)
{
    const struct snapshot_item *file = snapshot_file(&step->versions.base, "");
    return file && S_ISREG(file->mode) && strcmp(step->run->unfinished, step->copy.root) != 0 &&
           !held_copy_has(&step->copy, HELD_GIT_CONFIG) &&
           held_passing_is_in_git(step->copy.root, file);
}

static bool show(const struct step *step)
{
    const struct held_copy *copy = &step->copy;
    mode_t mode = held_jail_mode(copy);
    enum held_host host = held_host_look(copy);
    if (!mode && host != HOST_PRESENT)
        return held_host_remove_placeholder(copy);
    if (!mode && may_take_away(step) &&
        held_host_take_away(copy, snapshot_file(&step->versions.base, "")))
        return true;
    errno = ELOOP; /* the user has put a symlink there */
    return !S_ISLNK(mode) &&
           (host != HOST_ABSENT || held_host_add_placeholder(copy, S_ISDIR(mode))) &&
           mount_copy(step->run, copy->root);
}

bool held_run_check_newcomer(struct held_run *run, const struct held_copy *copy)
{
    const struct seen *seen = map_get(&run->seen, span_of(copy->root));
    if (!seen || !seen->was_taken_away || !held_copy_has(copy, HELD_OUTSIDE) ||
        held_host_look(copy) != HOST_PRESENT)
        return true;
    AUTO_SNAPSHOT struct snapshot host = {0};
    AUTO_SNAPSHOT struct snapshot outside = {0};
    const struct snapshot_item *file =
        held_host_read(copy, &host) ? snapshot_file(&host, "") : NULL;
    if (file && ((snapshot_read(&outside, copy->folder, HELD_OUTSIDE) &&
                  snapshot_same(file, snapshot_file(&outside, ""))) ||
                 held_passing_is_prior(run->files->project, copy, file)))
        return true;
    return quarantine_move(&run->quarantine, copy->host, copy->root,
                           "the jail had removed that name, and may have made it again");
}

static bool begin_step(struct step *step, struct held_run *run, const char *root, bool may_make)
{
    *step = (struct step){.run = run, .copy = {.folder = -1, .host = -1}};
    const struct held_copy *copy = &step->copy;
    if (!held_store_lock(&run->store) ||
        !held_copy_open(&step->copy, &run->store, root, may_make) ||
        (strings_contain(&run->files->protection.git_configs, root) &&
         !held_copy_mark(copy, HELD_GIT_CONFIG, true)) ||
        !held_run_check_newcomer(run, copy))
        return false;
    step->stamp = held_host_stamp(copy);
    /* What the jail has made unreadable or too large, it must be able to mend. */
    return held_sync(copy, held_run_losses(run), &step->versions) ||
           step->versions.jail_is_unreadable;
}

static void remember(const struct step *step, bool has_failed)
{
    struct span root = span_of(step->copy.root);
    struct seen *seen = map_get(&step->run->seen, root);
    if (!seen && (seen = malloc(sizeof *seen)) && !map_add(&step->run->seen, root, seen)) {
        free(seen);
        return;
    }
    if (seen)
        *seen = (struct seen){
            step->stamp, has_failed,
            held_copy_has(&step->copy, HELD_OUTSIDE) &&
                strings_contain(&step->run->files->protection.present, step->copy.root)};
}

/* `refusal` is the errno of a call that the jail's version does not allow. */
static int end_step(struct step *step, bool succeeded, int refusal)
{
    int error = succeeded && show(step) ? refusal : errno ? errno : EIO;
    if (step->copy.folder >= 0) {
        bool has_failed = error != refusal;
        remember(step, has_failed && step->copy.host >= 0);
        if (has_failed && !held_copy_has(&step->copy, HELD_JAIL) &&
            !held_copy_has(&step->copy, HELD_OUTSIDE))
            (void)!held_copy_delete(&step->copy);
    }
    held_versions_clear(&step->versions);
    held_copy_close(&step->copy);
    held_store_unlock(&step->run->store);
    return error;
}

int held_run_make_writable(struct held_run *run, const char *root)
{
    struct step step;
    bool is_begun = begin_step(&step, run, root, true);
    return end_step(&step, is_begun, is_begun && !held_jail_mode(&step.copy) ? ENOENT : 0);
}

/* A mount cannot put a folder over a file, or a file over a folder. */
static int check_type(const struct step *step, mode_t mode)
{
    const struct snapshot_item *host = snapshot_find(&step->versions.base, "");
    return host && S_ISDIR(host->mode) != S_ISDIR(mode) ? EEXIST : 0;
}

static bool write_top(struct step *step, const struct snapshot_item *item)
{
    step->run->unfinished[0] = '\0';
    return held_write_jail(&step->copy, (struct snapshot_change){"", NULL, item});
}

int held_run_create(struct held_run *run, const char *root, mode_t mode)
{
    struct step step;
    if (!begin_step(&step, run, root, true))
        return end_step(&step, false, 0);
    int refusal = held_jail_mode(&step.copy) ? EEXIST : check_type(&step, mode);
    const struct snapshot_item empty = {(char *)"", mode, .content = {"", 0}};
    return end_step(&step, refusal || write_top(&step, &empty), refusal);
}

int held_run_replace(struct held_run *run, const char *root, const struct snapshot_item *file)
{
    struct step step;
    if (!begin_step(&step, run, root, true))
        return end_step(&step, false, 0);
    int refusal = S_ISDIR(held_jail_mode(&step.copy)) ? EISDIR : check_type(&step, file->mode);
    return end_step(&step, refusal || write_top(&step, file), refusal);
}

static int check_removal(const struct step *step, bool is_folder)
{
    mode_t mode = held_jail_mode(&step->copy);
    if (!mode)
        return ENOENT;
    if (S_ISDIR(mode) != is_folder)
        return is_folder ? ENOTDIR : EISDIR;
    return is_folder && (step->versions.jail.count > 1 || step->versions.jail_is_unreadable)
               ? ENOTEMPTY
               : 0;
}

int held_run_remove(struct held_run *run, const char *root, bool is_folder, bool may_return)
{
    struct step step;
    if (!begin_step(&step, run, root, true))
        return end_step(&step, false, 0);
    int refusal = check_removal(&step, is_folder);
    const struct snapshot_item old = {.mode = is_folder ? S_IFDIR : S_IFREG};
    if (!refusal && may_return)
        text_format(run->unfinished, sizeof run->unfinished, "%s", root);
    return end_step(
        &step, refusal || held_write_jail(&step.copy, (struct snapshot_change){"", &old, NULL}),
        refusal);
}

static int update(struct held_run *run, const char *root, bool may_make)
{
    struct step step;
    return end_step(&step, begin_step(&step, run, root, may_make), 0);
}

void held_run_finish_removal(struct held_run *run)
{
    char root[PATH_MAX];
    if (!run->unfinished[0])
        return;
    memcpy(root, run->unfinished, sizeof root);
    run->unfinished[0] = '\0';
    update(run, root, false);
}

static bool is_root(const struct held_run *run, const char *path)
{
    char root[PATH_MAX];
    return held_paths_find(run->files, path, root) == HELD_IN_STORE && !strcmp(root, path);
}

/* A copy that has failed is tried again only when the command asks for it. */
static bool is_up_to_date(const struct held_run *run, const char *root)
{
    const struct seen *seen = map_get(&run->seen, span_of(root));
    if (!seen || seen->has_failed)
        return seen;
    AUTO_HELD_COPY struct held_copy copy;
    return held_copy_open(&copy, &run->store, root, false) && seen->stamp &&
           seen->stamp == held_host_stamp(&copy) &&
           (held_host_look(&copy) == HOST_ABSENT || held_run_is_shown(run, root));
}

void held_run_refresh(struct held_run *run)
{
    AUTO_STRINGS struct strings roots = {0};
    (void)!held_store_list(&run->store, &roots); /* the next time, then */
    for (size_t i = 0; i < roots.count; i++) {
        const char *root = roots.items[i];
        int error = is_root(run, root) && !is_up_to_date(run, root) ? update(run, root, false) : 0;
        char shown[PATH_MAX];
        if (error && error != ENOENT && error != ELOOP && error != EPIPE && error != ECONNRESET)
            notice("cannot bring the jail's copy of %s up to date: %s",
                   text_escape(shown, sizeof shown, root, strlen(root)), strerror(error));
    }
}

/* A folder cannot wait, since a process that has entered it would not see a later mount. */
void held_run_attach(struct held_run *run, int jail_root, int mounts)
{
    run->jail_root = jail_root;
    run->mounts = mounts;
    held_run_refresh(run);
    for (size_t i = 0; i < run->files->view.count; i++) {
        const struct view_entry *entry = run->files->view.entries[i];
        struct stat status;
        if (entry->is_protected && !map_get(&run->seen, span_of(entry->path)) &&
            is_root(run, entry->path) && lstat(entry->path, &status) == 0 &&
            S_ISDIR(status.st_mode))
            update(run, entry->path, true); /* else it stays locked, and a write is told why */
    }
}

void held_run_close(struct held_run *run)
{
    map_clear(&run->seen, free);
    held_store_close(&run->store);
}
