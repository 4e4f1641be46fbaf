#include "jail/linux/notify/restored_covers.h"

#include "files/held/store.h"

#include <string.h>
#include <sys/socket.h>

enum {
    MOST_NAMED = 5
};

/* A held file that the jail removes and brings back is guarded like an absent name. */
static bool is_work_of_jail(const struct file_plan *files, const char *path)
{
    return view_at(&files->view, path)->is_protected &&
           (held_store_is_placeholder(files->project->folder, path) ||
            lstat(path, &(struct stat){0}) < 0);
}

void restored_covers_receive(struct restored_covers *covers, const struct file_plan *files)
{
    char path[PATH_MAX];
    for (ssize_t length; (length = recv(covers->socket, path, PATH_MAX - 1, MSG_DONTWAIT)) > 0;) {
        path[length] = '\0';
        if (!is_work_of_jail(files, path) && !strings_contain(&covers->paths, path) &&
            !strings_add(&covers->paths, path))
            notice("warning: a file that was saved outside the jail is no longer fully protected");
    }
}

void restored_covers_tell(struct restored_covers *covers, const struct violations *violations)
{
    for (; covers->told < covers->paths.count; covers->told++) {
        char shown[PATH_MAX];
        const char *path = covers->paths.items[covers->told];
        const char *detail = view_at(&violations->files->view, path)->is_protected
                                 ? "a hostile command can now change it"
                                 : "a hostile command can now read it";
        if (covers->told < MOST_NAMED)
            notice("warning: %s was saved outside the jail, and with --allow-namespaces %s\n"
                   "  That lasts until this run ends.",
                   text_escape(shown, sizeof shown, path, strlen(path)), detail);
        else if (covers->told == MOST_NAMED)
            notice("warning: the same goes for more files, which `sandy-net log` names");
        recorder_add(&violations->log, &(struct event){.kind = EVENT_FILE,
                                                       .verdict = VERDICT_ERROR,
                                                       .op = "cover",
                                                       .path = path,
                                                       .reason = "saved-outside",
                                                       .detail = detail,
                                                       .is_announced = true});
    }
}
