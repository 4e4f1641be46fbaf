/* Takes every privilege from the calling thread and all that it starts, for good. */
#pragma once

#include "supervisor/view.h"

MUST_USE bool confine_self(const struct view *view, bool has_terminal, struct error *err);

/* Makes calls that change files wait for the listener that this returns; -1 with errno if none. */
MUST_USE int confine_report_writes(void);
