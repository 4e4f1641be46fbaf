/* Tells when a download goes straight into a shell or another interpreter. */
#pragma once

#include "jail/commands/readings.h"

enum {
    PIPES_REMEMBERED = 256
};

/* The programs that were last started on a pipe. Pipes are inodes, and 0 is none. */
struct download_pipes {
    struct pipe_user {
        ino_t input, output;
        bool downloads, runs_input;
    } each[PIPES_REMEMBERED];
    size_t added;
};

/*
 * The programs of a pipeline start in any order. This is true for the one that would complete a
 * path from a download to an interpreter, and remembers any other.
 */
bool downloads_join_pipes(struct download_pipes *pipes, const struct started_command *command,
                          const struct readings *readings);

/* For the text of `sh -c`, before any of it runs. */
bool downloads_are_run_by(const char *text);
