/*
 * The next hop: an HTTP/1 reader that shares nothing with llhttp, and REQUIREs messages that no two
 * parsers could read differently.
 */
#pragma once

#include "base/buffer.h"

/*
 * `summary` gets, for each message, its first line, each Host and the length of its body, a line
 * each. `content` gets everything but the borders of chunks.
 */
void strict_http_read(struct span wire, struct buffer *summary, struct buffer *content);

bool strict_http_status_has_body(unsigned status);
