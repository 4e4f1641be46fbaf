#include "jail/linux/init/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

int signals_open(const int *numbers, size_t count, int flags)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | flags);
}
