/* Helper threads for calls that can only block. */
#pragma once

#include "base/compiler.h"

#include <pthread.h>

/* Starts a thread that takes no signals. Failure leaves errno set. */
MUST_USE bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument);
MUST_USE bool thread_start_with(pthread_t *thread, const pthread_attr_t *attributes,
                                void *(*body)(void *), void *argument);
