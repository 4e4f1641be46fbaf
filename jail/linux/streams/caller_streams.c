#include "jail/caller_streams.h"

#include "jail/linux/streams/standard_streams.h"

struct caller_streams {
    struct standard_streams standard;
};

struct caller_streams *caller_streams_prepare(int fds[CALL_STREAMS], bool is_closed[CALL_STREAMS],
                                              struct error *err)
{
    struct caller_streams *streams = malloc(sizeof *streams);
    if (!streams) {
        error_set(err, "out of memory");
        return NULL;
    }
    if (!streams_prepare(&streams->standard, false, err)) {
        (void)!caller_streams_finish(streams);
        return NULL;
    }
    for (int fd = 0; fd < CALL_STREAMS; fd++) {
        fds[fd] = streams_jail_end(streams->standard.each, fd);
        is_closed[fd] = streams->standard.each[fd].way == STREAM_CLOSED;
    }
    return streams;
}

bool caller_streams_start(struct caller_streams *streams, struct error *err)
{
    return streams_start(&streams->standard, err);
}

bool caller_streams_finish(struct caller_streams *streams)
{
    bool is_whole = streams_finish(&streams->standard);
    free(streams);
    return is_whole;
}
