/* Fetches a PAC file, always directly: no parent is known before it is there. */
#pragma once

#include "conf/pac_setting.h"
#include "proxy/dial/attempts.h"
#include "proxy/http/message.h"
#include "proxy/state.h"

/* A zeroed one is not running. Must not move while it is. */
struct pac_download {
    struct proxy *proxy; /* NULL unless it is running */
    struct waker waker;
    struct pac_url url;
    unsigned redirects;
    struct timer deadline;
    struct lookup lookup;
    struct attempts attempts;
    struct stream *stream;
    struct http_message response;

    struct buffer script;
    struct ip own_address; /* from which the server was reached */
    struct error error;
};

void pac_download_start(struct pac_download *download, struct proxy *proxy, const char *url,
                        struct waker waker);

/* PARSE_DONE leaves the `script`, and PARSE_INVALID the `error`. */
enum parse_result pac_download_step(struct pac_download *download);

void pac_download_clear(struct pac_download *download);
