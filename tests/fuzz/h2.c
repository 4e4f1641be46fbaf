/*
 * Cleartext HTTP/2, from the first frame after the client's settings. A real server finds no host
 * in what may pass that the proxy has not judged, and the split makes no difference.
 */
#include "fuzz.h"
#include "h2_frames.h"

#include "base/map.h"

#include <nghttp2/nghttp2.h>

static bool note_host(void *hosts, struct span authority)
{
    REQUIRE(map_get(hosts, authority) || map_add(hosts, authority, hosts));
    return !span_starts_nocase(authority, "denied");
}

static int require_judged(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                          size_t name_length, const uint8_t *value, size_t value_length,
                          uint8_t flags, void *hosts)
{
    (void)session, (void)frame, (void)flags;
    struct span field = {(const char *)name, name_length};
    struct span host = {(const char *)value, value_length};
    if (span_equals_nocase(field, ":authority") || span_equals_nocase(field, "host"))
        REQUIRE(map_get(hosts, host) && !span_starts_nocase(host, "denied"));
    return 0;
}

static void serve(struct span wire, struct map *hosts)
{
    static const uint8_t greeting[] = NGHTTP2_CLIENT_MAGIC "\0\0\0\4\0\0\0\0\0";
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    nghttp2_session *server;
    REQUIRE(nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, require_judged);
    nghttp2_option_set_no_http_messaging(options, 1); /* as lenient as a server can be */
    REQUIRE(nghttp2_session_server_new2(&server, callbacks, hosts, options) == 0);
    REQUIRE(nghttp2_session_mem_recv(server, greeting, sizeof greeting - 1) > 0);
    nghttp2_session_mem_recv(server, (const uint8_t *)wire.data, wire.length);
    nghttp2_session_del(server);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
}

void fuzz_h2(struct span input)
{
    struct map at_once = {0};
    struct map in_pieces = {0};
    size_t passed = h2_watch_in_pieces(input, input.length, note_host, &at_once);
    REQUIRE(h2_watch_in_pieces(input, 1 + choice_from(input, 40), note_host, &in_pieces) == passed);
    REQUIRE(in_pieces.count == at_once.count);
    serve((struct span){input.data, passed}, &at_once);
    map_clear(&at_once, NULL);
    map_clear(&in_pieces, NULL);
}
