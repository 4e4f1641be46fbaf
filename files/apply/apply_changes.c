#include "files/apply/apply_changes.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/apply/commit_groups.h"
#include "files/apply/fingerprint.h"
#include "files/apply/staging.h"
#include "files/git/path.h"

#include <errno.h>
#include <string.h>

/* Within a phase the list's order holds, which puts objects before packed-refs before refs. */
enum phase {
    PHASE_FILES,
    PHASE_HISTORY,
    PHASE_INDEX_AND_LOGS,
    PHASE_HEAD,
    PHASE_COUNT,
};

struct application {
    struct changes *changes;
    size_t *groups, *depths;        /* for each change */
    const struct change **blockers; /* for each group: the refusal that holds it back */
    struct map staying;             /* paths that are not deleted, and the folders above them */
    struct map missing;             /* folders that are not added */
    struct map refused_times;       /* the modification times of refused files */
    bool lacks_memory;
};

static bool is_due(const struct change *change)
{
    return change->is_selected && !change->is_protected && !change->refusal;
}

static void mark(struct application *run, struct map *paths, struct span path, struct change *cause)
{
    run->lacks_memory |= !map_get(paths, path) && !map_add(paths, path, cause);
}

/* A skipped hook or setting is no part of a commit, and nor is a folder's mode. */
static bool is_essential(const struct change *change)
{
    return !(S_ISDIR(change->old_mode) && change->new_mode) &&
           (git_path_of(change->path).role != GIT_ROLE_OTHER || !change->is_protected);
}

static struct span as_key(const struct timespec *time)
{
    return (struct span){(const char *)time, sizeof *time};
}

static void note_undone(struct application *run, size_t index)
{
    struct change *change = &run->changes->items[index];
    struct span path = span_of(change->path);
    size_t group = run->groups[index];
    if (change->is_selected && group && !run->blockers[group] && is_essential(change))
        run->blockers[group] = change;
    if (change->kind == CHANGE_ADDED && S_ISDIR(change->new_mode))
        mark(run, &run->missing, path, change);
    for (size_t i = 1; change->kind == CHANGE_DELETED && i <= path.length; i++)
        if (i == path.length || path.data[i] == '/')
            mark(run, &run->staying, (struct span){path.data, i}, change);
}

static void refuse(struct application *run, size_t index, char *refusal)
{
    struct change *change = &run->changes->items[index];
    change->refusal = refusal;
    run->lacks_memory |= !refusal;
    if (change->new_mode && !S_ISDIR(change->new_mode))
        mark(run, &run->refused_times, as_key(&change->new_modified), change);
    note_undone(run, index);
}

static const struct change *find_obstacle(const struct application *run, size_t index)
{
    const struct change *change = &run->changes->items[index];
    const struct change *obstacle = run->blockers[run->groups[index]];
    size_t name_offset = (size_t)(path_basename(change->path) - change->path);
    if (!obstacle && change->kind != CHANGE_MODIFIED)
        obstacle = map_get(&run->staying, span_of(change->path));
    if (!obstacle && name_offset)
        obstacle = map_get(&run->missing, (struct span){change->path, name_offset - 1});
    /* A moved file keeps its time. Without its new name, the old one is its only copy on the host.
     */
    if (!obstacle && change->old_mode && !S_ISDIR(change->old_mode))
        obstacle = map_get(&run->refused_times, as_key(&change->old_modified));
    return obstacle;
}

static bool refuse_if_blocked(struct application *run, size_t index)
{
    char shown[PATH_MAX];
    const struct change *obstacle = find_obstacle(run, index);
    if (obstacle)
        refuse(run, index,
               text_new("refused: belongs with %s",
                        text_escape(shown, sizeof shown, obstacle->path, strlen(obstacle->path))));
    return obstacle;
}

static void spread_refusals(struct application *run)
{
    for (bool spread = true; spread && !run->lacks_memory;) {
        spread = false;
        for (size_t i = 0; i < run->changes->count; i++)
            spread |= is_due(&run->changes->items[i]) && refuse_if_blocked(run, i);
    }
}

static void refuse_for_errno(struct application *run, size_t index)
{
    refuse(run, index, text_new("cannot apply it: %s", strerror(errno)));
}

/* Not by the change time, which removing another link to the file sets. */
static bool is_as_read(const struct changes *changes, const struct change *change)
{
    struct stat now;
    if (!changes_stat(changes->workspace, change->path, &now))
        return !change->old_mode;
    if (change->old_index.text[0]) {
        struct fingerprint_source host = {.folder = changes->workspace};
        return fingerprint_equals(fingerprint_of(&host, change->path), change->old_index);
    }
    return now.st_mode == change->old_mode && now.st_ino == change->old_inode &&
           (S_ISDIR(now.st_mode) ||
            (now.st_size == change->old_size && now.st_mtim.tv_sec == change->old_modified.tv_sec &&
             now.st_mtim.tv_nsec == change->old_modified.tv_nsec));
}

static bool refuse_if_changed(struct application *run, size_t index)
{
    bool is_changed = !is_as_read(run->changes, &run->changes->items[index]);
    if (is_changed)
        refuse(run, index, strdup("refused: changed on the host just now"));
    return is_changed;
}

static void copy_all(struct application *run)
{
    struct changes *changes = run->changes;
    for (size_t i = 0; i < changes->count; i++)
        if (is_due(&changes->items[i]) && !refuse_if_blocked(run, i) &&
            !staging_copy(changes, i, &run->depths[i]))
            refuse_for_errno(run, i);
    int cause = staging_sync_copies(changes) ? 0 : errno;
    for (size_t i = 0; cause && i < changes->count; i++) {
        errno = cause;
        if (is_due(&changes->items[i]))
            refuse_for_errno(run, i);
    }
    /* Copying can take long. An added path may still hold what is to be deleted first. */
    for (size_t i = 0; i < changes->count; i++)
        if (is_due(&changes->items[i]) &&
            !(i && !strcmp(changes->items[i].path, changes->items[i - 1].path)))
            refuse_if_changed(run, i);
}

static enum phase phase_of(const struct changes *changes, const struct change *change)
{
    struct git_path git = git_path_of(change->path);
    if (!git.role ||
        (change->kind == CHANGE_DELETED &&
         !changes_is_folder(changes->upper, (struct span){change->path, git.folder_length})))
        return PHASE_FILES;
    if (!S_ISREG(change->new_mode) || git.role == GIT_ROLE_OBJECT || git.role == GIT_ROLE_REF ||
        git.role == GIT_ROLE_PACKED_REFS)
        return PHASE_HISTORY;
    return git.role == GIT_ROLE_HEAD ? PHASE_HEAD : PHASE_INDEX_AND_LOGS;
}

static void put(struct application *run, size_t index)
{
    const struct changes *changes = run->changes;
    if (refuse_if_blocked(run, index) || refuse_if_changed(run, index))
        return;
    AUTO_CLOSE int dir = folder_open_parent(changes->workspace, changes->items[index].path);
    if (dir < 0 || !staging_put(changes, index, run->depths[index], dir))
        refuse_for_errno(run, index);
}

static bool fill_folder(const struct application *run, size_t index, size_t end)
{
    const struct changes *changes = run->changes;
    size_t length = strlen(changes->items[index].path);
    AUTO_CLOSE int folder = staging_open_folder(changes, index, run->depths[index]);
    for (size_t i = index + 1; folder >= 0 && i < end; i++) {
        if (!is_due(&changes->items[i]))
            continue;
        AUTO_CLOSE int dir = folder_open_parent(folder, changes->items[i].path + length + 1);
        if (dir < 0 || !staging_put(changes, i, run->depths[i], dir))
            return false;
    }
    return folder >= 0;
}

/* It arrives with all that it holds: half a new repository would be protected like an old one. */
static void put_new_folder(struct application *run, size_t index, size_t end)
{
    const struct change *items = run->changes->items;
    if (fill_folder(run, index, end))
        put(run, index);
    else
        refuse_for_errno(run, index);
    for (size_t i = index + 1; items[index].refusal && i < end; i++)
        if (is_due(&items[i]))
            refuse_if_blocked(run, i);
}

/* The end of the changes that are put together with this one. */
static size_t find_end(const struct changes *changes, size_t index)
{
    const struct change *change = &changes->items[index];
    size_t end = index + 1;
    if (change->kind == CHANGE_ADDED && !git_path_of(change->path).role)
        while (end < changes->count &&
               changes_path_is_within(changes->items[end].path, change->path))
            end++;
    return end;
}

static void put_phase(struct application *run, enum phase phase)
{
    const struct changes *changes = run->changes;
    for (size_t i = 0, end; i < changes->count && !run->lacks_memory; i = end) {
        end = find_end(changes, i);
        if (!is_due(&changes->items[i]) || phase_of(changes, &changes->items[i]) != phase)
            continue;
        if (end > i + 1)
            put_new_folder(run, i, end);
        else
            put(run, i);
    }
}

/* A time that cannot be set, as on another user's file, is no reason to keep a change back. */
static void take_time(const struct changes *changes, const struct change *change, bool is_same)
{
    if (!is_due(change) || !change->is_newer ||
        !(S_ISDIR(change->new_mode) || (is_same && is_as_read(changes, change))))
        return;
    AUTO_CLOSE int dir = folder_open_parent(changes->workspace, change->path);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, change->new_modified};
    if (dir >= 0)
        utimensat(dir, path_basename(change->path), times, AT_SYMLINK_NOFOLLOW);
}

static void make_changes(struct application *run, bool overrides_conflicts)
{
    struct changes *changes = run->changes;
    commit_groups_find(changes, run->groups);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change->is_selected)
            note_undone(run, i);
        else if (change->lacks_naming)
            refuse(run, i, strdup("skipped: held; name it to apply it"));
        else if (change->is_protected)
            refuse(run, i, strdup("skipped: protected; see --unprotect"));
        else if (change->conflicts && !overrides_conflicts)
            refuse(run, i, strdup("refused: also changed on the host; see --force"));
    }
    spread_refusals(run);
    staging_clear(changes);
    copy_all(run);
    spread_refusals(run);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        put_phase(run, phase);
    staging_clear(changes);
    for (size_t i = 0; i < changes->count; i++)
        take_time(changes, &changes->items[i], false);
    for (size_t i = 0; i < changes->same_count; i++)
        take_time(changes, &changes->same[i], true);
}

bool apply_changes(struct changes *changes, bool overrides_conflicts, struct error *err)
{
    struct application run = {.changes = changes,
                              .groups = calloc(changes->count + 1, sizeof(size_t)),
                              .depths = calloc(changes->count + 1, sizeof(size_t)),
                              .blockers =
                                  calloc(changes->count + 1, sizeof(const struct change *))};
    run.lacks_memory = !run.groups || !run.depths || !run.blockers;
    if (!run.lacks_memory)
        make_changes(&run, overrides_conflicts);
    free(run.groups);
    free(run.depths);
    free(run.blockers);
    map_clear(&run.staying, NULL);
    map_clear(&run.missing, NULL);
    map_clear(&run.refused_times, NULL);
    if (run.lacks_memory)
        return fail_memory(err);
    return staging_sync_names(changes) || fail_errno(err, "cannot write the changes to the disk");
}
