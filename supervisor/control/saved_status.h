/*
 * A suspended supervisor answers nothing, so each keeps its last status in STATE/jails/.NAME,
 * beside its socket. It holds a lock on that file for as long as it lives.
 */
#pragma once

#include "conf/project.h"

#include <jansson.h>

/* Call when the name's socket is this process's. Returns a descriptor, or -1. */
MUST_USE int saved_status_create(const struct project *project, const char *name);

void saved_status_write(int fd, json_t *status);

/* With today's `uptime`. NULL if the jail has died, or keeps no such file. */
MUST_USE json_t *saved_status_read(const struct project *project, const char *name);

void saved_status_remove(int jails_folder, const char *name);
