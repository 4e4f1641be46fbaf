/* The small static program that becomes the jail's process 1. sandy-net carries it inside itself.
 */
#include "jail/linux/init/init.h"

int main(void)
{
    init_main();
}
