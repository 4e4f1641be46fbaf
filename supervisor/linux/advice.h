/* Turns the errors of machines that restrict namespaces into what the user can do about them. */
#pragma once

#include "base/error.h"

/* For a failure to make the namespaces, or to use the privileges that they should give. */
void advise_on_namespaces(struct error *err);

/* For a failure to mount the jail's /proc. */
void advise_on_proc(struct error *err);
