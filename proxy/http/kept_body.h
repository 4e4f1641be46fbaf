/*
 * A parent proxy may answer a request with 407, and must then get it again. So the start of a body
 * that goes to one is kept until the parent has answered.
 */
#pragma once

#include "proxy/http/direction.h"

/* A zeroed one keeps nothing. */
struct kept_body {
    struct buffer bytes; /* as they were sent */
    bool is_whole;       /* all that has been sent is here */
};

/* Like http_direction_copy_body, from the client to the origin. */
enum io kept_body_copy(struct connection *conn, struct kept_body *kept,
                       struct http_direction *request);

void kept_body_drop(struct connection *conn, struct kept_body *kept);
