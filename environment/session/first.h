/*
 * The first session is the jail's command, so the jail would end with it. Its parent stays until
 * the sessions that have joined are gone too. Each of those holds a shared lock on ENTERED_SHARED,
 * from outside.
 */
#pragma once

#include "base/error.h"

/* Appears in that folder once nobody may join any more. */
#define FIRST_SESSION_CLOSED "closed"

/* Returns only in the child, or on failure. The parent ends as the child did. */
MUST_USE bool first_session_fork(struct error *err);
