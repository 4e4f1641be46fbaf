/* An event, on its way from the file guard to the supervisor. */
#pragma once

#include "audit/event.h"
#include "base/codec.h"

/* Only the fields that events on files, programs and calls have. What is read borrows its texts
 * from the message. */
void event_transfer(struct codec *codec, struct event *event);

/*
 * Whether the supervisor answers once it has recorded the event. A program must be known before its
 * connections, and a call's changes before its end.
 */
static inline bool event_is_awaited(const struct event *event)
{
    return event->verdict != VERDICT_ALLOW || event->call || event->run ||
           (event->kind != EVENT_CHANGE && event->kind != EVENT_READ);
}
