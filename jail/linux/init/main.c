/* The small static program that becomes the jail's process 1. sandy-net carries it inside itself.
 */
#include "jail/container/init/entry.h"
#include "jail/linux/init/init.h"

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 2) /* see CONTAINER_INIT_WORD */
        container_init_main();
    init_main();
}
