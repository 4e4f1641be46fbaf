/* The files that the supervisor's libraries open after it has been confined. */
#pragma once

#include "jail/confinement.h"

/* Adds those that the user's variables name, and OpenSSL's own. False if memory ran out. */
MUST_USE bool own_files_list(struct supervisor_access *access);
