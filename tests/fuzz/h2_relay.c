/*
 * Inspected HTTP/2: a real connection of the proxy between two socket pairs, without the TLS. The
 * origin gets no request that the rules deny, the client never gets the secret, and all is freed.
 *
 * The input is a list of steps. Each has four bytes: the sender (0x80 for the origin) with a
 * frame's type, its flags, its stream, and the length of the payload that follows.
 */
#include "fuzz.h"
#include "h2_frames.h"

#include "base/fd.h"
#include "conf/policy.h"
#include "proxy/driver.h"
#include "proxy/h2/relay.h"
#include "proxy/proxy.h"

#include <nghttp2/nghttp2.h>
#include <string.h>
#include <sys/socket.h>

#define HOST "api.test"
#define SECRET "RealValueOfTheSecret"

enum {
    FROM_ORIGIN = 0x80,
    TYPE_BITS = 0x0f,
    TYPE_HANG_UP = 14,
    TYPE_BARE_BYTES = 15,
    STEP_HEAD_BYTES = 4,
    TURNS_FOR_A_STEP = 3,
};

struct peer {
    int socket;
    struct buffer received;
};

struct scene {
    uv_loop_t loop;
    struct audit audit;
    struct secrets secrets;
    struct proxy *proxy;
    struct peer client, origin;
};

static const struct policy *make_policy(void)
{
    struct error err;
    struct config config = {0};
    REQUIRE(
        config_add(&config, OPTION_ALLOW, span_of(HOST), "fuzz", &err) &&
        config_add(&config, OPTION_DENY_REQUEST, span_of("* " HOST "/private/**"), "fuzz", &err));
    const struct policy *policy = policy_new(&config, &(struct strings){0}, NULL, &err);
    REQUIRE(policy);
    config_clear(&config);
    return policy;
}

static void add_secret(struct secrets *secrets)
{
    struct rule rule;
    struct secret *secret = secrets_add(secrets, "KEY", span_of(SECRET));
    REQUIRE(secret && secrets_set_value(secrets, secret, SECRET) &&
            rule_parse(span_of(HOST), &rule, &(struct error){0}) &&
            ruleset_add(&secret->hosts, &rule, (struct rule_origin){.text = "KEY"}));
    ruleset_finish(&secret->hosts);
}

static int connect_peer(struct peer *peer)
{
    int ends[2];
    REQUIRE(system_socket_pair(SOCK_STREAM | SOCK_NONBLOCK, ends));
    peer->socket = ends[0];
    return ends[1];
}

/* As proxy/tls/handshakes.c leaves it. The first stage has no state, and takes no step. */
static void open_connection(struct scene *scene)
{
    struct connection *conn = driver_open(scene->proxy, connect_peer(&scene->client), STAGE_DIAL);
    REQUIRE(conn && endpoint_parse(span_of(HOST), HTTPS_PORT, &conn->target, &(struct error){0}));
    conn->via = "connect";
    conn->origin = stream_open(&scene->loop, connect_peer(&scene->origin), conn->waker);
    conn->stage = &stage_http2;
    conn->state = calloc(1, stage_http2.state_size);
    REQUIRE(conn->origin && conn->state && connection_set_inspected_name(conn, HOST) &&
            stage_http2.enter(conn));
    driver_advance(conn);
}

static void set_up(struct scene *scene)
{
    struct error err;
    add_secret(&scene->secrets);
    struct proxy_settings settings = {make_policy(), .secrets = &scene->secrets,
                                      .audit = &scene->audit};
    REQUIRE(uv_loop_init(&scene->loop) == 0 &&
            audit_open(&scene->audit, "/", "/dev/null", (struct retention){1 << 20, 1}, &err) &&
            (scene->proxy = proxy_new(&scene->loop, &settings, &err)));
    policy_release(&settings.policy);
    open_connection(scene);
}

static void receive_all(struct peer *peer)
{
    char bytes[4096];
    for (ssize_t length; (length = recv(peer->socket, bytes, sizeof bytes, 0)) > 0;)
        buffer_add(&peer->received, bytes, (size_t)length);
}

static void send_and_relay(struct scene *scene, const struct peer *sender, struct span bytes)
{
    send(sender->socket, bytes.data, bytes.length, MSG_NOSIGNAL); /* fails after a hang-up */
    for (int turn = 0; turn < TURNS_FOR_A_STEP; turn++) {
        uv_run(&scene->loop, UV_RUN_NOWAIT);
        receive_all(&scene->client);
        receive_all(&scene->origin);
    }
}

static void take_step(struct scene *scene, struct span *input)
{
    const uint8_t *head = (const uint8_t *)take_piece(input, STEP_HEAD_BYTES).data;
    const struct peer *sender = head[0] & FROM_ORIGIN ? &scene->origin : &scene->client;
    struct h2_frame frame = {head[0] & TYPE_BITS, head[1], head[2], take_piece(input, head[3])};
    AUTO_BUFFER struct buffer wire = {0};
    if (frame.type == TYPE_HANG_UP)
        shutdown(sender->socket, SHUT_WR);
    else if (frame.type == TYPE_BARE_BYTES)
        buffer_add_span(&wire, frame.payload);
    else
        h2_frame_write(frame, &wire);
    send_and_relay(scene, sender, buffer_span(&wire));
}

static bool holds(struct span bytes, const char *text)
{
    return memmem(bytes.data, bytes.length, text, strlen(text));
}

static void check_for_origin(struct h2_stream_content *stream, struct span name, struct span value)
{
    if (stream->blocks) /* trailers name no request */
        return;
    if (span_equals(name, ":authority") || span_equals(name, "host"))
        REQUIRE(!holds(value, "denied"));
    if (span_equals(name, ":path"))
        REQUIRE(!text_starts_with(value.data, "/private/"));
}

/* A refusal may quote whatever the client has sent. */
static void check_for_client(struct h2_stream_content *stream, struct span name, struct span value)
{
    stream->is_exempt |= span_equals(name, "x-proxy-error");
    REQUIRE(!holds(name, SECRET) && (!holds(value, SECRET) || span_equals(name, "grpc-message")));
}

static void check_received(const struct scene *scene)
{
    struct h2_stream_content streams[H2_STREAMS_READ] = {0};
    struct span requests = buffer_span(&scene->origin.received);
    REQUIRE(span_equals(take_piece(&requests, NGHTTP2_CLIENT_MAGIC_LEN), NGHTTP2_CLIENT_MAGIC));
    h2_frames_read(requests, check_for_origin, streams);
    h2_streams_clear(streams);
    h2_frames_read(buffer_span(&scene->client.received), check_for_client, streams);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        REQUIRE(streams[i].is_exempt || !holds(buffer_span(&streams[i].body), SECRET));
    h2_streams_clear(streams);
}

static void take_down(struct scene *scene)
{
    if (!LIST_EMPTY(&scene->proxy->connections))
        driver_close(LIST_FIRST(&scene->proxy->connections));
    REQUIRE(!scene->proxy->h2_stream_count && !scene->proxy->h2_wide_windows);
    proxy_free(scene->proxy);
    uv_run(&scene->loop, UV_RUN_NOWAIT);
    REQUIRE(uv_loop_close(&scene->loop) == 0);
    audit_close(&scene->audit);
    secrets_clear(&scene->secrets);
    fd_close(&scene->client.socket);
    fd_close(&scene->origin.socket);
    buffer_clear(&scene->client.received);
    buffer_clear(&scene->origin.received);
}

void fuzz_h2_relay(struct span input)
{
    static const char greeting[] = NGHTTP2_CLIENT_MAGIC "\0\0\0\4\0\0\0\0\0";
    const struct span settings = {greeting + NGHTTP2_CLIENT_MAGIC_LEN, H2_FRAME_HEAD_BYTES};
    struct scene scene = {0};
    set_up(&scene);
    send_and_relay(&scene, &scene.client, (struct span){greeting, sizeof greeting - 1});
    send_and_relay(&scene, &scene.origin, settings);
    while (input.length >= STEP_HEAD_BYTES)
        take_step(&scene, &input);
    check_received(&scene);
    take_down(&scene);
}
