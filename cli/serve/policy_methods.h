/* The methods about the jail's policy and state. */
#pragma once

#include "cli/serve/server.h"

method_handler method_add_rules, method_answer, method_status, method_delegate, method_release;
