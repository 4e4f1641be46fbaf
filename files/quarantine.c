#include "files/quarantine.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Into the state folder or, if that is on another file system, to a harmless name in place. */
static bool move(struct quarantine *quarantine, int dir, const char *path, char *new_path)
{
    const char *name = path_basename(path);
    const char *run = quarantine->log.run;
    text_format(new_path, PATH_MAX, "%s/moved-aside/%s", quarantine->project->folder, run);
    if (path_make_folders(new_path, 0700, &(struct error){0}) &&
        text_append(new_path, PATH_MAX, "/%u-%s", ++quarantine->count, name) &&
        renameat(dir, name, AT_FDCWD, new_path) == 0)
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
