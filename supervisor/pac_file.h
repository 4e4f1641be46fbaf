/* What --upstream-pac needs before the supervisor is confined: the file, and the starter. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"
#include "proxy/pac/source.h"

#include <sys/types.h>

/* A zeroed one is off. */
struct pac_file {
    struct pac_source source; /* its location is NULL without the option */
    pid_t starter;
};

/* Does nothing without the option. Close it also after a failure. */
MUST_USE bool pac_file_open(struct pac_file *file, const struct config *config,
                            const struct project *project, struct error *err);

void pac_file_close(struct pac_file *file);
