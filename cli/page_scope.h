/* What `report` and `ui` were asked to show, for the page to state. */
#pragma once

#include "cli/commands.h"
#include "review/page/view.h"

void page_scope_describe(const struct invocation *invocation, struct view_scope *scope);
