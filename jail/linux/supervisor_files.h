/* The supervisor's Landlock rules: it reads the system's files, and none of the user's. */
#pragma once

#include "jail/confinement.h"

/* Does nothing on a kernel without Landlock. Failure leaves errno set. */
MUST_USE bool supervisor_files_restrict(const struct supervisor_access *access);
