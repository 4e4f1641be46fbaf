/* Process 1 of a container. It gets its channel from the runner, and goes on as any jail's init. */
#pragma once

_Noreturn void container_init_main(void);
