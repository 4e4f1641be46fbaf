/* A command or a file method that runs in the jail, with its pipes. Nothing here waits for it. */
#pragma once

#include "cli/serve/request.h"
#include "cli/serve/served_jail.h"

#include <poll.h>
#include <sys/queue.h>

enum {
    SERVED_CALL_STDOUT,
    SERVED_CALL_STDERR,
    SERVED_CALL_OUTPUTS,
    SERVED_CALL_WATCHED_FDS = SERVED_CALL_OUTPUTS + 2,
    SERVED_CALL_MOST_KEPT_BYTES = 32 << 20,
};

struct served_call_output {
    int fd;
    struct buffer kept; /* its owner may take bytes off the front */
    uint64_t total;
    bool is_cut; /* nothing more is kept */
};

struct served_call_input {
    int fd;
    struct buffer unsent;
    uint64_t taken; /* by the command */
    bool has_end;   /* behind what is unsent */
    bool is_broken; /* the command has closed it */
    char last_byte;
};

struct server;

struct served_call {
    TAILQ_ENTRY(served_call) link;
    struct call call;
    struct served_call_input input;
    struct served_call_output outputs[SERVED_CALL_OUTPUTS];
    uint64_t most_output; /* of each */
    bool has_terminal, is_killed;
    uint16_t rows, columns;
    int64_t gives_up_ms; /* when the jail should long have ended it, or 0 */
    bool lacks_room;     /* set by its owner: more output would be cut */

    /* For its owner. */
    uint64_t process; /* its number if it was spawned, else 0 */
    json_t *id;       /* of the request that waits for its end, or NULL */
    char *subject;    /* of a file method, for its errors: "cannot read PATH" */
    bool is_base64, is_cancelled;
    json_t *seen_denials; /* where the supervisor cannot tell whose they are */
    void (*conclude)(struct server *server, struct served_call *served,
                     json_t *result); /* borrows it */
};

/* NULL if memory ran out. */
MUST_USE struct served_call *served_call_new(void);

/* Fills in the order's streams. A call that cannot start has ended, and its result says why. */
void served_call_start(struct served_call *served, struct served_jail *jail,
                       struct call_order *order);

void served_call_list_fds(const struct served_call *served,
                          struct pollfd fds[SERVED_CALL_WATCHED_FDS]);

bool served_call_is_due(const struct served_call *served,
                        const struct pollfd fds[SERVED_CALL_WATCHED_FDS]);

/* Does what poll has found possible on those. */
void served_call_advance(struct served_call *served,
                         const struct pollfd fds[SERVED_CALL_WATCHED_FDS]);

/* Call after adding to `input.unsent`. With `ends`, nothing more may be added. */
void served_call_send_input(struct served_call *served, bool ends);

void served_call_resize(struct served_call *served, uint16_t rows, uint16_t columns);

/* False if so many wait for the jail that this one would block. */
MUST_USE bool served_call_signal(const struct served_call *served, int number);

/* With all that it has started. */
void served_call_kill(struct served_call *served);

bool served_call_is_truncated(const struct served_call *served);

/* Once the call has ended: reads the last output, and returns the result without it, or NULL. */
MUST_USE json_t *served_call_finish(struct served_call *served, bool has_records);

/* Kills it, unless it is finished. */
void served_call_free(struct served_call *served);
