/* What holds for every session of an entered jail. The launch leaves it in the shared folder. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* Borrows its strings: from the caller, or after reading from `storage`. */
struct jail_settings {
    const char *name;
    const char *workspace;
    const char *choice;       /* of --environment */
    const char *nix_channels; /* or "" */
    bool uses_nix;
    struct strings tools;
    struct strings storage;
};

MUST_USE bool jail_settings_write(const struct jail_settings *settings, int shared_folder,
                                  struct error *err);

/* In the jail. Clear `storage` afterwards. */
MUST_USE bool jail_settings_read(struct jail_settings *settings, struct error *err);
