#include "jail/linux/notify/call_configs.h"

#include "base/fd.h"
#include "files/apply/snapshot.h"

#include <string.h>

static bool is_plain_replacement(const struct reported_call *reported,
                                 const struct call_path found[2])
{
    const char *from = found[0].attempt.path;
    const char *to = found[1].attempt.path;
    size_t length = (size_t)(path_basename(to) - to);
    return reported->call->kind == CALL_RENAMES &&
           (reported->call->number != SYS_renameat2 || !reported->request->data.args[4]) &&
           found[0].may_change && S_ISREG(found[0].attempt.existing) &&
           path_basename(from) == from + length && !strncmp(from, to, length) &&
           strcmp(from, to) != 0;
}

/* With a copy, since the workload could go on writing to its own file without another call. */
static bool replace(struct config_edits *edits, int dir, const char *from, const char *to)
{
    AUTO_SNAPSHOT struct snapshot source = {0};
    if (faccessat(dir, "HEAD", F_OK, 0) < 0 || !snapshot_read(&source, dir, from) ||
        source.count != 1 || !S_ISREG(source.items->mode) ||
        !snapshot_write(dir, to, source.items, 0))
        return false;
    config_edits_add_version(edits, dir, to, source.items->content);
    return unlinkat(dir, from, 0) == 0;
}

static bool follow_name(const struct reported_call *reported, const struct call_path found[2],
                        size_t which)
{
    const char *path = found[which].attempt.path;
    if (!found[which].may_change || !authorship_is_git_config(path_basename(path)) ||
        view_at(&reported->violations->files->view, path)->kind != VIEW_WRITE)
        return false;
    const char *name = path_basename(path);
    struct authorship *authorship = reported->violations->authorship;
    AUTO_CLOSE int dir = call_paths_open_folder(reported, &found[which]);
    if (dir < 0)
        return false;
    if (authorship_judge_by_time(authorship, dir, name) == AUTHOR_USER)
        config_edits_look(&authorship->edits, dir, name);
    if (which && is_plain_replacement(reported, found) &&
        replace(&authorship->edits, dir, path_basename(found[0].attempt.path), name))
        return true;
    if (reported->call->kind == CALL_OPENS || reported->call->kind == CALL_TRUNCATES)
        config_edits_add_writer(&authorship->edits, dir, name);
    else
        config_edits_give_up(&authorship->edits, dir, name);
    return false;
}

bool call_configs_follow(const struct reported_call *reported, const struct call_path found[2])
{
    return reported->call->kind != CALL_REMOVES && reported->call->kind != CALL_CHMODS &&
           (follow_name(reported, found, 0) || follow_name(reported, found, 1));
}
