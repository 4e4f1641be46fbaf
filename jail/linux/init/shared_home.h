/* Init's part in sharing the home layer: see files/layer/home_layer.h. */
#pragma once

#include "files/layer/mark.h"
#include "files/view.h"

struct shared_home {
    int turn, mount; /* of the layer_ticket */
    int marks;       /* open once the layer is mounted */
    struct layer_mark mark;
};

/* The running jails' mount, or else a new one. -1 with errno set on failure. */
MUST_USE int shared_home_mount(struct shared_home *home, const struct view_entry *entry);

/* From inside the finished file tree: lets later jails find the mount, and gives up the turn. */
MUST_USE bool shared_home_offer(struct shared_home *home, struct error *err);

/* Once the jail is empty. Its file guard must not take the mark for another jail's. */
void shared_home_withdraw(void);
