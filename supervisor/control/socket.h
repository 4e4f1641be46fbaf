/*
 * The control sockets of a user's jails, in STATE/jails, and the packets on them: one JSON object
 * each way. docs/control.md gives the requests.
 */
#pragma once

#include "conf/project.h"

#include <jansson.h>

/* Each returns a socket or -1. A socket whose jail has died is removed. */
MUST_USE int control_listen(const struct project *project, const char *name, struct error *err);
MUST_USE int control_connect(const struct project *project, const char *name, struct error *err);

void control_unlink(const struct project *project, const char *name);

/* The names of jails that may be running, sorted. */
MUST_USE bool control_list(const struct project *project, struct strings *names);

/* Releases the message. */
bool control_send(int fd, json_t *message);

/* NULL if the peer has gone or sent no object; errno is then EAGAIN if it may still. */
MUST_USE json_t *control_receive(int fd);
