/* An event, on its way from the file guard to the supervisor. */
#pragma once

#include "audit/event.h"
#include "base/codec.h"

/* Only the fields that events on files, programs and calls have. What is read borrows its texts
 * from the message. */
void event_transfer(struct codec *codec, struct event *event);
