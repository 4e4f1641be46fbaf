/*
 * The file guard: the one process that works on the user's files during and after a run. It is
 * started anew from the binary, so it holds no secret, and it can make no socket.
 */
#pragma once

/* Its only argument, on which main calls guard_main. */
#define GUARD_ENTRY_WORD "--file-guard"

_Noreturn void guard_main(void);
