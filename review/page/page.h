/* The page of `report` and `ui`: page.html, with its style, script and data put into it. */
#pragma once

#include "base/buffer.h"

enum {
    PAGE_MOST_BYTES = 512 << 20
};

/* `data` is JSON. If it is empty, the page is live, and fetches it from its server. */
void page_write(struct span data, struct buffer *out);

/* A content security policy that allows the page's own script and style, and no more. */
void page_write_policy(bool is_live, struct buffer *out);
