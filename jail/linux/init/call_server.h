/*
 * Serves one call of jail/call_protocol.h. The process that does so is as confined as the workload,
 * and adopts the command's orphans, so that it can name and end all that the command has started.
 */
#pragma once

#include "jail/linux/init/call_request.h"

/* In init: forks such a process. Does not take over `caller`. */
void call_server_fork(const struct init_plan *plan, int channel, int caller, unsigned number);

/*
 * Becomes that process, and returns when nothing of the command is left. As process 1, it lets
 * nothing but a background command's processes outlast the command. `channel`, unless -1, hears of
 * the end before the caller does.
 */
void call_server_run(const struct init_plan *plan, int caller, struct call_request *request,
                     int channel);

/* Tells the caller that its command will not start. */
void call_server_refuse(int caller, const struct call_request *request, const struct error *err);
