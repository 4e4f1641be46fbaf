/* Mounts the copies of held files that the file guard asks for. See files/held_run.h. */
#pragma once

struct held_mounts {
    int store;  /* a mount that the workload cannot reach */
    int socket; /* -1 if nothing is held, or once the guard has gone */
};

/* On a thread that can still mount, when the socket is readable. */
void held_mounts_answer(struct held_mounts *mounts);
