#include "files/held/run.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/host.h"
#include "files/held/passing.h"
#include "files/held/paths.h"
#include "files/held/staged.h"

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

bool held_run_begin(struct held_run *run, const struct file_plan *files,
                    struct authorship *authorship, struct recorder log, struct error *err)
{
    *run = (struct held_run){
        .files = files,
        .log = log,
        .quarantine = {.project = files->project, .log = log, .count = FIRST_MOVE},
        .view = {&run->store, -1, -1},
        .placing = {files, &run->view, log.run},
        .authorship = authorship};
    if (!held_store_open(&run->store, files->project->folder, err))
        return false;
    run->store.trees = &run->trees;
    return open_trees_begin(&run->trees, &files->trees, err);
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

bool held_run_is_copy(const struct held_run *run, const char *root, int fd)
{
    char source[PATH_MAX];
    return held_view_is_source(&run->view, held_view_name_copy(root, source), fd);
}

bool held_run_is_shown(const struct held_run *run, const char *root)
{
    char source[PATH_MAX];
    return held_view_shows(&run->view, held_view_name_copy(root, source), root);
}

bool held_run_can_write_index(const struct held_run *run, const struct held_index *index)
{
    const char *folder = index->repository.folder;
    return path_is_within_any(folder, &run->files->trees) &&
           view_at(&run->files->view, folder)->kind == VIEW_WRITE;
}

/* Git would take an empty file for a new one. What git cannot give back never leaves its place. */
static bool may_take_away(const struct step *step)
{
    const struct snapshot_item *file = snapshot_file(&step->versions.base, "");
    return file && S_ISREG(file->mode) && strcmp(step->run->unfinished, step->copy.root) != 0 &&
           !held_copy_has(&step->copy, HELD_GIT_CONFIG) &&
           held_passing_is_in_git(step->copy.root, file);
}

/* Something real if possible, since git outside would commit a placeholder symlink. */
static bool give_host_a_name(const struct step *step, enum held_host host, bool is_folder)
{
    const struct held_copy *copy = &step->copy;
    const struct held_placing *placing = &step->run->placing;
    bool is_placed =
        is_folder ? host == HOST_ABSENT && held_placing_put_folder(placing, copy)
                  : held_copy_has(copy, HELD_OUTSIDE) && held_placing_put_file(placing, copy);
    return is_placed || host == HOST_PLACEHOLDER || held_host_add_placeholder(copy, is_folder);
}

static bool show(const struct step *step)
{
    const struct held_copy *copy = &step->copy;
    mode_t mode = held_jail_mode(copy);
    enum held_host host = held_host_look(copy);
    if (!mode && host != HOST_PRESENT)
        return held_host_remove_placeholder(copy);
    if (!mode && may_take_away(step) &&
        held_placing_take_away(&step->run->placing, copy, snapshot_file(&step->versions.base, "")))
        return true;
    errno = ELOOP; /* the user has put a symlink there */
    char source[PATH_MAX];
    return !S_ISLNK(mode) &&
           (host == HOST_PRESENT || give_host_a_name(step, host, S_ISDIR(mode))) &&
           held_view_mount(&step->run->view, held_view_name_copy(copy->root, source), copy->root);
}

/* Of other jails' calls, this run knows nothing. */
static bool keeps_as_users(struct held_run *run, const struct held_copy *copy)
{
    char shown[PATH_MAX];
    if (!held_placing_is_only_run(&run->placing) ||
        authorship_judge(run->authorship, copy->host, copy->name) != AUTHOR_USER)
        return false;
    notice("the command was not seen to write this, so it stays; look at it unless you did: %s",
           text_escape(shown, sizeof shown, copy->root, strlen(copy->root)));
    recorder_add(&run->log, &(struct event){.kind = EVENT_FILE,
                                            .verdict = VERDICT_ALLOW,
                                            .op = "kept",
                                            .path = copy->root});
    return true;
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
    char now[PATH_MAX];
    return keeps_as_users(run, copy) ||
           quarantine_move(&run->quarantine, copy->host,
                           open_trees_path_now(&run->trees, copy->root, now),
                           "the jail had removed that name, and may have made it again");
}

static uint64_t stamp_host(const struct held_copy *copy)
{
    uint64_t of_files = held_host_stamp(copy);
    uint64_t of_index = held_staged_stamp(copy);
    return of_files && of_index ? 31 * of_files + of_index : 0;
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
    step->stamp = stamp_host(copy);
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

void held_run_visit(struct held_run *run, const char *root, held_run_visitor *visit, void *context)
{
    struct step step;
    end_step(&step,
             begin_step(&step, run, root, false) && visit(&step.copy, &step.versions, context), 0);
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

bool held_run_holds(const struct held_run *run, const char *path)
{
    char root[PATH_MAX];
    return held_paths_find(run->files, path, root) == HELD_IN_STORE && !strcmp(root, path);
}

static bool waits_for_other_jails(const struct held_copy *copy)
{
    return held_copy_has(copy, HELD_SPARE) && held_host_look(copy) == HOST_PLACEHOLDER;
}

/* A copy that has failed is tried again only when the command asks for it. */
static bool is_up_to_date(const struct held_run *run, const char *root)
{
    const struct seen *seen = map_get(&run->seen, span_of(root));
    if (!seen || seen->has_failed)
        return seen;
    AUTO_HELD_COPY struct held_copy copy;
    return held_copy_open(&copy, &run->store, root, false) && seen->stamp &&
           seen->stamp == stamp_host(&copy) && !waits_for_other_jails(&copy) &&
           (held_host_look(&copy) == HOST_ABSENT || held_run_is_shown(run, root));
}

void held_run_refresh(struct held_run *run)
{
    AUTO_STRINGS struct strings roots = {0};
    (void)!held_store_list(&run->store, &roots); /* the next time, then */
    if (roots.count)
        open_trees_locate(&run->trees);
    for (size_t i = 0; i < roots.count; i++) {
        const char *root = roots.items[i];
        int error =
            !is_up_to_date(run, root) && held_run_holds(run, root) ? update(run, root, false) : 0;
        char shown[PATH_MAX];
        if (error && error != ENOENT && error != ELOOP && error != EPIPE && error != ECONNRESET)
            notice("cannot bring the jail's copy of %s up to date: %s",
                   text_escape(shown, sizeof shown, root, strlen(root)), strerror(error));
    }
}

/* A folder cannot wait, since a process that has entered it would not see a later mount. */
void held_run_attach(struct held_run *run, int jail_root, int mounts)
{
    run->view.jail_root = jail_root;
    run->view.mounts = mounts;
    held_run_refresh(run);
    const struct strings *held = &run->files->protection.of_class[CLASS_HELD];
    for (size_t i = 0; i < held->count; i++) {
        const char *path = held->items[i];
        const struct view_entry *entry = map_get(&run->files->view.by_path, span_of(path));
        struct stat status;
        /* The last test goes through every protected path, so few must get that far. */
        if (entry && entry->is_protected && !map_get(&run->seen, span_of(path)) &&
            lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && held_run_holds(run, path))
            update(run, path, true); /* else it stays locked, and a write is told why */
    }
}

void held_run_close(struct held_run *run)
{
    map_clear(&run->seen, free);
    held_store_close(&run->store);
    open_trees_clear(&run->trees);
}
