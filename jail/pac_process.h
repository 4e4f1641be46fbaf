/*
 * The processes that run PAC scripts. A confined supervisor starts no program, so a starter is made
 * at the launch, and forks a confined process for each question. proxy/pac/source.h has the
 * protocol.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define PAC_ENTRY_WORD "--pac-starter"

/* Returns the socket to the starter, which ends when that is closed; or -1. Wait for `pid` if set.
 */
MUST_USE int pac_process_start(pid_t *pid, struct error *err);

/* What the binary does when it is started with PAC_ENTRY_WORD. */
_Noreturn void pac_process_main(void);
