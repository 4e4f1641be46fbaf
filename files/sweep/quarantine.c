#include "files/sweep/quarantine.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool move_to_state(struct quarantine *quarantine, int dir, const char *name, char *new_path)
{
    text_format(new_path, PATH_MAX, "%s/moved-aside/%s", quarantine->project->folder,
                quarantine->log.run);
    return path_make_folders(new_path, 0700, &(struct error){0}) &&
           text_append(new_path, PATH_MAX, "/%u-%s", ++quarantine->count, name) &&
           renameat(dir, name, AT_FDCWD, new_path) == 0;
}

/* Into the state folder or, if that is on another file system, to a harmless name in place. */
static bool move(struct quarantine *quarantine, int dir, const char *path, char *new_path)
{
    const char *name = path_basename(path);
    const char *run = quarantine->log.run;
    if (move_to_state(quarantine, dir, name, new_path))
        return true;
    return text_format(new_path, PATH_MAX, "%s.moved-aside-%s-%u", path, run,
                       ++quarantine->count) &&
           renameat(dir, name, dir, path_basename(new_path)) == 0;
}

/* The workload can take away the right to rename in its own folders. */
static bool move_by_force(struct quarantine *quarantine, int dir, const char *path, char *new_path)
{
    if (move(quarantine, dir, path, new_path))
        return true;
    struct stat status;
    if (errno != EACCES || fstat(dir, &status) < 0 ||
        fchmodat(dir, ".", (status.st_mode & ALLPERMS) | S_IRWXU, 0) < 0)
        return false;
    return move(quarantine, dir, path, new_path);
}

bool quarantine_move(struct quarantine *quarantine, int dir, const char *path, const char *why)
{
    char new_path[PATH_MAX];
    char shown[2][PATH_MAX];
    char quoted[PATH_MAX];
    bool moved = move_by_force(quarantine, dir, path, new_path);
    const char *cause = strerror(errno);
    for (int i = 0; i < 2; i++) {
        text_shell_quote(quoted, sizeof quoted, i ? new_path : path);
        text_escape(shown[i], sizeof shown[i], quoted, strlen(quoted));
    }
    if (moved)
        notice("moved %s aside, as %s\n  to restore it: mv %s %s", shown[0], why, shown[1],
               shown[0]);
    else
        notice("warning: cannot move %s aside (%s), although %s; look at it before you go on",
               shown[0], cause, why);
    quarantine->failed |= !moved;
    struct event event = {
        .kind = EVENT_FILE,
        .verdict = moved ? VERDICT_DENY : VERDICT_ERROR,
        .op = "create",
        .path = path,
        .reason = "moved-aside",
        .detail = moved ? new_path : cause,
        .is_announced = true,
    };
    recorder_add(&quarantine->log, &event);
    return moved;
}

bool quarantine_keep(struct quarantine *quarantine, int dir, const char *path, const char *why)
{
    char new_path[PATH_MAX];
    char shown[2][PATH_MAX];
    if (!move_to_state(quarantine, dir, path_basename(path), new_path))
        return false;
    notice("moved %s aside, as %s\n  it is kept as %s",
           text_escape(shown[0], PATH_MAX, path, strlen(path)), why,
           text_escape(shown[1], PATH_MAX, new_path, strlen(new_path)));
    recorder_add(&quarantine->log, &(struct event){.kind = EVENT_FILE,
                                                   .verdict = VERDICT_DENY,
                                                   .op = "remove",
                                                   .path = path,
                                                   .reason = "moved-aside",
                                                   .detail = new_path,
                                                   .is_announced = true});
    return true;
}
