/* Takes every privilege from the calling thread and all that it starts, for good. */
#pragma once

#include "base/error.h"

MUST_USE bool confine_self(bool has_terminal, struct error *err);
