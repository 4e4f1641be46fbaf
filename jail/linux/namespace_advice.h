/* Turns the errors of machines that restrict namespaces into what the user can do about them. */
#pragma once

#include "base/error.h"

/* For a failure to make the namespaces, or to use the privileges that they should give. */
void advise_on_namespaces(struct error *err);

/* For a failure to mount the jail's /proc. */
void advise_on_proc(struct error *err);
void advise_on_masked_proc(struct error *err);

bool advice_apparmor_restricts(void);
bool advice_namespaces_are_off(void);

#define APPARMOR_ADVICE                                                                            \
    "Lift that for sandy-net alone with its AppArmor profile: install the Debian package, or run " \
    "`scripts/install --apparmor`. Or lift it for all: sudo sysctl "                               \
    "kernel.apparmor_restrict_unprivileged_userns=0"
#define CONTAINER_ADVICE                                                                \
    "Give Docker --security-opt seccomp=unconfined --security-opt apparmor=unconfined " \
    "--security-opt systempaths=unconfined"
