#include "jail/linux/init/shared_home.h"

#include "base/fd.h"
#include "jail/linux/init/overlay.h"

#include <sys/file.h>

static int offered_marks = -1;

int shared_home_mount(struct shared_home *home, const struct view_entry *entry)
{
    AUTO_CLOSE int mount = home->mount >= 0 ? fd_take(&home->mount) : overlay_new(entry);
    struct stat overlay;
    struct stat beneath;
    if (mount < 0 || home->turn < 0)
        return fd_take(&mount);
    if (fstat(mount, &overlay) < 0 || stat(entry->path, &beneath) < 0 ||
        (home->marks = layer_mark_open(entry->content.data)) < 0)
        return -1;
    home->mark.top = layer_mark_of_folder(&overlay);
    home->mark.beneath = layer_mark_of_folder(&beneath);
    return fd_take(&mount);
}

bool shared_home_offer(struct shared_home *home, struct error *err)
{
    AUTO_CLOSE int turn = fd_take(&home->turn);
    fd_close(&home->mount);
    offered_marks = home->marks;
    return ((home->marks < 0 || layer_mark_set(home->marks, home->mark)) &&
            (turn < 0 || flock(turn, LOCK_UN) == 0)) ||
           fail_errno(err, "cannot share the home layer");
}

void shared_home_withdraw(void)
{
    fd_close(&offered_marks);
}
