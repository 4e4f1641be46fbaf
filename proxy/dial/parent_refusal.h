/* Refusals that a parent proxy is the cause of. */
#pragma once

#include "proxy/connection.h"
#include "proxy/dial/result.h"
#include "proxy/gate/refusal.h"

/* Sets a refusal whose text starts by naming the parent. Returns DIAL_REFUSED. */
enum dial_result parent_refuse(const struct connection *conn, enum refusal_kind kind,
                               struct refusal *refusal, const char *format, ...) PRINTF_LIKE(4, 5);
