/*
 * Decides between starting a jail and joining it, by two locks in the entry's folder. Whoever
 * runs the jail locks that folder. A session that joins holds a shared lock on the folder that the
 * jail sees as ENTERED_SHARED, which keeps the jail from ending (environment/session/first.h).
 */
#pragma once

#include "cli/enter/entry.h"

struct claim {
    int owner;   /* the first lock, or -1 if the jail runs already */
    int shared;  /* that folder: new and empty for the owner, and otherwise locked */
    int control; /* to the running jail, or -1 */
};

#define CLAIM_NONE ((struct claim){-1, -1, -1})

/* Waits while the jail starts or ends. Refuses to join one that was given other options. */
MUST_USE bool claim_take(const struct entry *entry, struct claim *claim, struct error *err);

/* The path of that folder. */
MUST_USE bool claim_locate_shared(const struct entry *entry, char *path, struct error *err);

/* Only the first lock. Fails if the jail is in use. */
MUST_USE bool claim_unused(const struct entry *entry, int *owner, struct error *err);

void claim_release(struct claim *claim);

#define AUTO_CLAIM __attribute__((cleanup(claim_release)))
