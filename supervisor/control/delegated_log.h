/* The first and last records of a delegated run. */
#pragma once

#include "supervisor/service.h"

#include <jansson.h>

/* A zeroed one has not started. */
struct delegated_log {
    struct audit_inner_run run;
    int64_t began_ms;
};

/* Gives `origin` the run's id. */
MUST_USE bool delegated_log_start(struct delegated_log *log, struct service *service,
                                  struct event_origin *origin, json_t *request, struct error *err);

/* Does nothing unless it has started. `status` is -1 if the run was cut short. */
void delegated_log_end(struct delegated_log *log, struct audit *audit, int status);
