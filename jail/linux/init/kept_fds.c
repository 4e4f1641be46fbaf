#include "jail/linux/init/kept_fds.h"

#include "base/fd.h"
#include "jail/linux/init/streams.h"

bool kept_fds_reopen(struct kept_fds *fds, struct error *err)
{
    for (size_t i = 0; i < fds->count; i++) {
        struct kept_fd *kept = &fds->each[i];
        if (kept->way == KEPT_REOPENED &&
            (kept->reopened = stream_reopen(kept->path, kept->sent)) < 0)
            return fail_errno(err, "cannot give the jail %s as descriptor %d", kept->path,
                              kept->number);
    }
    return true;
}

static int *jail_end(struct kept_fd *kept)
{
    return kept->way == KEPT_REOPENED ? &kept->reopened : &kept->sent;
}

/* One that is still to be placed may have the number that another is to get. */
bool kept_fds_install(const struct kept_fds *fds)
{
    for (size_t i = 0; i < fds->count; i++) {
        int number = fds->each[i].number;
        for (size_t later = i; later < fds->count; later++) {
            int *fd = jail_end(&fds->each[later]);
            if (*fd == number && (*fd = fcntl(*fd, F_DUPFD_CLOEXEC, STANDARD_STREAMS)) < 0)
                return false;
        }
        if (dup2(*jail_end(&fds->each[i]), number) < 0)
            return false;
    }
    return true;
}

void kept_fds_leave_to_workload(struct kept_fds *fds)
{
    for (size_t i = 0; i < fds->count; i++) {
        struct kept_fd *kept = &fds->each[i];
        struct stat status;
        if (kept->way == KEPT_REOPENED && fstat(kept->sent, &status) == 0 &&
            S_ISREG(status.st_mode))
            continue;
        fd_close(&kept->sent);
        fd_close(&kept->reopened);
    }
}

void kept_fds_return_offsets(const struct kept_fds *fds)
{
    for (size_t i = 0; i < fds->count; i++)
        if (fds->each[i].reopened >= 0)
            lseek(fds->each[i].sent, lseek(fds->each[i].reopened, 0, SEEK_CUR), SEEK_SET);
}
