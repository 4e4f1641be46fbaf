/*
 * The HTTP/1 stage: request after request, each judged anew. A request's body and its response
 * stream at the same time, which is all that 100-continue and early answers need. The next
 * request is not read until the response has ended.
 */
#pragma once

#include "proxy/stage.h"

extern const struct stage stage_http_proxy, stage_http_captured, stage_http_in_tunnel;
