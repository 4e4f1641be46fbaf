/* Init's side of unjailed.h. */
#pragma once

#define UNJAILED_ENTRY_WORD "--run-module"

/* What the binary does when it is started with that word. */
_Noreturn void unjailed_init_main(void);
