/* --if-unavailable warn: the command runs with no jail at all. */
#pragma once

#include "supervisor/run_request.h"
#include "supervisor/service.h"

/* `why` says what the machine lacks. On success `status` is the command's. */
MUST_USE bool unconfined_run(const struct run_request *request, struct service *service,
                             const struct error *why, int *status, struct error *err);
