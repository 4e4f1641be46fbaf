/* What can be seen of the program that makes a call. The workload can fake all of it. */
#pragma once

#include "files/git/checkout_removal.h"

/* `thread` is as the host sees it. */
bool calling_program_is_git(unsigned thread);

/* False unless it is git or rm. Clear the operands either way. */
MUST_USE bool calling_program_removes(unsigned thread, struct remover *remover);
