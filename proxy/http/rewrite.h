/* Writes heads anew from parsed fields, so the next parser sees exactly what was judged. */
#pragma once

#include "proxy/http/message.h"

struct http_url {
    struct span scheme, authority;
    struct span path; /* with the query; may be empty */
};

/* False unless `target` is an absolute URL. A login in it is left out of the authority. */
bool http_split_url(struct span target, struct http_url *url);

bool http_wants_upgrade(const struct http_message *request);

/* Inside a tunnel the proxy is not an HTTP hop, so it keeps every field. */
void http_write_request_as_is(const struct http_message *request, struct buffer *out);
void http_write_response_as_is(const struct http_message *response, struct buffer *out);

/*
 * As a hop: the Host comes from the URL, and hop-by-hop fields go (RFC 9110, section 7.6.1).
 * `for_parent` is NULL if the next hop is the origin, and otherwise holds fields to add.
 */
void http_forward_request(const struct http_message *request, const struct http_url *url,
                          const struct buffer *for_parent, struct buffer *out);
void http_forward_response(const struct http_message *response, bool keep_alive,
                           struct buffer *out);
