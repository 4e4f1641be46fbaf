/* In the file guard: fails the calls of jail/linux/refused_calls.h, and names them in the log. */
#pragma once

#include "files/violations.h"

#include <linux/seccomp.h>

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool call_refusals_answer(const struct violations *violations, int listener,
                                   const struct seccomp_notif *request);

/* For a clone or unshare that would make a user namespace. */
void call_refusals_refuse_namespace(const struct violations *violations, int listener,
                                    const struct seccomp_notif *request);
