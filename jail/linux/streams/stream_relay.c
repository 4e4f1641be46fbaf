#include "jail/linux/streams/stream_relay.h"

#include "base/fd.h"
#include "jail/linux/streams/input_relay.h"
#include "jail/linux/streams/output_relay.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool stream_relay_prepare(struct stream_relay *relay, int outer, bool is_input, int *jail_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    relay->outer = outer;
    relay->is_input = is_input;
    relay->inner = ends[is_input];
    *jail_end = ends[!is_input];
    return !is_input || (relay->stop = eventfd(0, EFD_CLOEXEC)) >= 0;
}

void stream_release(int fd)
{
    AUTO_CLOSE int nothing = fd == STDERR_FILENO ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0)
        dup2(nothing, fd);
}

static void *run_relay(void *argument)
{
    struct stream_relay *relay = argument;
    relay->error = relay->is_input ? input_relay(relay->outer, relay->inner, relay->stop)
                                   : output_relay(relay->inner, relay->outer);
    fd_close(&relay->inner);
    stream_release(relay->outer);
    return NULL;
}

bool stream_relay_start(struct stream_relay *relay)
{
    relay->running = thread_start(&relay->thread, run_relay, relay);
    return relay->running;
}

void stream_relay_close(struct stream_relay *relay)
{
    fd_close(&relay->inner);
    fd_close(&relay->stop);
}

int stream_relay_finish(struct stream_relay *relay)
{
    if (relay->stop >= 0)
        eventfd_write(relay->stop, 1);
    if (relay->running)
        pthread_join(relay->thread, NULL);
    stream_relay_close(relay);
    return relay->error;
}
