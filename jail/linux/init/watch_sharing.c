#include "jail/linux/init/watch_sharing.h"

#include "base/fd.h"

#include <errno.h>
#include <sys/inotify.h>
#include <sys/socket.h>

/* A guard that is left without events looks for itself. */
void watch_sharing_offer(struct watch_sharing *sharing, int instance)
{
    if (!fd_send_packet(sharing->socket, "", 1, instance))
        fd_close(&sharing->socket);
}

void watch_sharing_pass_on(struct watch_sharing *sharing, struct span events)
{
    static const struct inotify_event overflow = {.wd = -1, .mask = IN_Q_OVERFLOW};
    if (sharing->has_lost_events)
        events = (struct span){(const char *)&overflow, sizeof overflow};
    if (sharing->socket < 0 || !events.length)
        return;
    bool is_sent =
        send(sharing->socket, events.data, events.length, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    sharing->has_lost_events = !is_sent && errno == EAGAIN;
    if (!is_sent && !sharing->has_lost_events)
        fd_close(&sharing->socket);
}
