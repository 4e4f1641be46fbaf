#include "base/thread.h"

#include <errno.h>
#include <signal.h>

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument)
{
    return thread_start_with(thread, NULL, body, argument);
}

bool thread_start_with(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                       void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(thread, attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = result;
    return result == 0;
}
