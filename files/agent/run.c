#include "files/agent/run.h"

#include "base/atomic_file.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/agent/changes.h"
#include "files/agent/copy.h"
#include "files/agent/import.h"
#include "files/agent/login.h"
#include "files/held/sync.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_LISTED = 20
};

struct report {
    const struct file_plan *files;
    char digest[DIGEST_TEXT_SIZE];
    size_t count;
};

/* What the jail has made under such a name stays. */
static bool make_links(const struct agent_store *store, const struct agent_plan *plan)
{
    for (size_t i = 0; plan->shows_by_links && i < plan->shown.count; i += 2) {
        char above[PATH_MAX];
        const char *path = plan->shown.items[i];
        const char *name = path_basename(path);
        text_format(above, sizeof above, "%.*s", (int)(name - path), path);
        AUTO_CLOSE int parent = agent_store_enter(store->folder, above);
        if (parent < 0 ||
            (symlinkat(plan->shown.items[i + 1], parent, name) < 0 && errno != EEXIST))
            return false;
    }
    return true;
}

/* Codex keeps above its releases a link to one, and notes on that choice. It fails on stale ones.
 */
static void forget_release(int dir, const char *release)
{
    char path[PATH_MAX];
    char target[PATH_MAX] = "";
    text_format(path, sizeof path, "%s", release);
    path_to_parent(path);
    AUTO_CLOSE int above = folder_open_parent(dir, path);
    if (readlinkat(above, "current", target, sizeof target - 1) < 0 ||
        strcmp(path_basename(target), path_basename(release)) != 0)
        return;
    AUTO_FOLDER DIR *notes = folder_open(above, ".");
    for (struct folder_entry entry; folder_next(notes, &entry);)
        if (entry.type != DT_DIR)
            unlinkat(above, entry.name, 0);
}

static void remove_if_empty(int dir, const char *path)
{
    struct stat status;
    AUTO_CLOSE int parent = folder_open_parent(dir, path);
    if (fstatat(parent, path_basename(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (!S_ISREG(status.st_mode) || !status.st_size) &&
        unlinkat(parent, path_basename(path), S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0) == 0 &&
        strstr(path, "/releases/"))
        forget_release(dir, path);
}

/* The agent would take the mount point of a plugin that the user has removed for a broken one. */
static bool forget_shown(const struct agent_store *store, const struct agent_plan *plan)
{
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer now = {0};
    (void)!file_read(store->folder, AGENT_SHOWN, &before);
    for (struct span rest = buffer_span(&before); memchr(rest.data, '\0', rest.length);
         rest = span_from(rest, strlen(rest.data) + 1))
        if (!strings_contain(&plan->shown, rest.data))
            remove_if_empty(store->folder, rest.data);
    for (size_t i = 0; i < plan->shown.count; i += 2)
        buffer_add(&now, plan->shown.items[i], strlen(plan->shown.items[i]) + 1);
    struct snapshot_item list = {(char *)"", S_IFREG | 0600, .content = buffer_span(&now)};
    return snapshot_write(store->folder, AGENT_SHOWN, &list, 0);
}

bool agent_run_prepare(const struct file_plan *files, struct error *err)
{
    const struct agent_plan *plan = files->agent;
    if (!plan)
        return true;
    AUTO_AGENT_STORE struct agent_store store;
    return agent_store_open(&store, files->project, plan->agent, err) &&
           agent_import(&store, err) &&
           (forget_shown(&store, plan) ||
            fail_errno(err, "cannot prepare %s", files->agent_folder)) &&
           agent_copy_settings(&store, plan, err) &&
           ((agent_changes_note_origins(&store, plan) && make_links(&store, plan) &&
             agent_login_link(&store, plan->logins_in_jail)) ||
            fail_errno(err, "cannot prepare %s", files->agent_folder));
}

static bool name_change(void *context, const struct agent_change *change, struct error *err)
{
    (void)err;
    struct report *report = context;
    char head[DIGEST_TEXT_SIZE + PATH_MAX];
    const struct snapshot_item *file = change->file.new;
    text_format(head, sizeof head, "%s %o %s", report->digest, file ? file->mode : 0, change->path);
    const struct span parts[] = {{head, strlen(head) + 1}, file ? file->content : span_of("")};
    digest_text(parts, COUNT_OF(parts), report->digest);
    if (report->count++ < MOST_LISTED && !report->files->quiet)
        notice("held in the jail: %s (%s)",
               text_escape(head, sizeof head, change->path, strlen(change->path)),
               !file              ? "deleted"
               : change->file.old ? "modified"
                                  : "added");
    return true;
}

static bool log_change(void *context, const struct agent_change *change, struct error *err)
{
    (void)err;
    recorder_add(context, &(struct event){.kind = EVENT_FILE,
                                          .verdict = VERDICT_DENY,
                                          .op = held_operation(change->file),
                                          .path = change->path,
                                          .reason = "held",
                                          .detail = "the change stays in the jail",
                                          .is_announced = true});
    return true;
}

/* Every run names the changes, but only the one that made them logs them. */
static bool report_changes(const struct agent_store *store, const struct file_plan *files,
                           struct recorder log, struct error *err)
{
    struct report report = {.files = files};
    if (!agent_changes_visit(store, (struct agent_visitor){name_change, &report, AGENT_TO_LOOK},
                             err))
        return false;
    if (report.count > MOST_LISTED && !files->quiet)
        notice("and %zu more", report.count - MOST_LISTED);
    if (report.count && !files->quiet)
        notice(
            "see the agent's held settings with `sandy-net diff`, then `apply PATH` or `discard`");
    AUTO_BUFFER struct buffer logged = {0};
    (void)!file_read(store->folder, AGENT_REPORTED, &logged);
    if (span_equals(buffer_span(&logged), report.digest))
        return true;
    /* If this fails, they are logged again. */
    (void)!atomic_file_write(store->folder, AGENT_REPORTED, 0600, span_of(report.digest));
    return agent_changes_visit(store, (struct agent_visitor){log_change, &log, AGENT_TO_LOOK}, err);
}

void agent_run_finish(const struct file_plan *files, struct recorder log)
{
    if (!files->agent_folder[0])
        return;
    struct error err;
    const struct agent *agent = agent_find(path_basename(files->agent_folder), &err);
    AUTO_AGENT_STORE struct agent_store store = {.folder = -1, .logins = -1};
    if (!agent || !agent_store_open(&store, files->project, agent, &err) ||
        !(agent_login_share(&store) ||
          fail_errno(&err, "cannot share the agent's login with other projects")) ||
        !report_changes(&store, files, log, &err))
        notice("%s", err.text);
}
