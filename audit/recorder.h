/* Where code that does not own the audit log sends its events. */
#pragma once

#include "audit/event.h"

struct recorder {
    void (*record)(void *context, const struct event *event);
    void *context;
    const char *run, *log_path;
};

static inline void recorder_add(const struct recorder *recorder, const struct event *event)
{
    recorder->record(recorder->context, event);
}
