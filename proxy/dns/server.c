#include "proxy/dns/server.h"

#include "base/cursor.h"
#include "proxy/dns/message.h"
#include "proxy/gate/gate.h"

enum {
    QUERIES_PER_TURN = 32,
    QUERIES_AT_THE_END = 4096,
    LONGEST_DATAGRAM = 1500,
};

static enum dns_code decide(struct proxy *proxy, const struct name_asker *asker,
                            const struct dns_query *query, struct ip *address)
{
    struct span name = {query->name, query->name_length};
    if (!name.length || text_ends_with(query->name, ".in-addr.arpa") ||
        text_ends_with(query->name, ".ip6.arpa"))
        return DNS_NO_SUCH_NAME;
    struct host host;
    if (!gate_admit_name(proxy, asker, name, &host))
        return DNS_NO_SUCH_NAME;
    if (host_is_loopback(&host) && query->type == DNS_TYPE_AAAA)
        *address = IP_LOOPBACK_V6;
    if (query->type != DNS_TYPE_A)
        return DNS_NO_ERROR;
    if (host_is_loopback(&host)) {
        *address = IP_LOOPBACK_V4;
    } else if (!names_address_of(&proxy->names, proxy->settings.policy, host.name, address)) {
        struct refusal refusal;
        refusal_set(&refusal, REFUSAL_OVERLOADED, &(struct endpoint){.host = host},
                    "a run can look up %d different names, and has done so", MOST_NAMES);
        gate_log_name_refusal(proxy, asker, &refusal);
        return DNS_SERVER_FAILURE;
    }
    return DNS_NO_ERROR;
}

static void answer(struct proxy *proxy, const struct name_asker *asker, struct span bytes,
                   struct buffer *out)
{
    struct dns_query query;
    struct ip address = {0};
    enum dns_code code = dns_parse_query(bytes, &query);
    if (code == DNS_NO_ERROR)
        code = decide(proxy, asker, &query, &address);
    if (code != DNS_IGNORE)
        dns_write_answer(&query, code, &address, out);
}

static void answer_datagrams(const struct dns_socket *dns, size_t most)
{
    int fd = dns->stream->fd;
    for (size_t i = 0; i < most; i++) {
        char bytes[LONGEST_DATAGRAM];
        struct name_asker asker = {dns->group, .socket.protocol = IPPROTO_UDP};
        union socket_address *from = &asker.socket.from;
        socklen_t size = sizeof *from;
        ssize_t length = recvfrom(fd, bytes, sizeof bytes, 0, &from->any, &size);
        if (length < 0)
            return;
        getsockname(fd, &asker.socket.to.any, &(socklen_t){sizeof asker.socket.to});
        AUTO_BUFFER struct buffer out = {0};
        answer(dns->proxy, &asker, (struct span){bytes, (size_t)length}, &out);
        if (buffer_length(&out) && !out.failed)
            sendto(fd, buffer_span(&out).data, buffer_length(&out), 0, &from->any, size);
    }
}

static void on_datagrams(void *owner)
{
    struct dns_socket *dns = owner;
    answer_datagrams(dns, QUERIES_PER_TURN);
    dns->stream->wanted = UV_READABLE;
    stream_watch(dns->stream);
}

bool dns_serve_datagrams(struct proxy *proxy, struct client_group *group, int fd, struct error *err)
{
    struct dns_socket *dns = group ? &group->dns : &proxy->dns;
    dns->proxy = proxy;
    dns->group = group;
    if (!(dns->stream = stream_open(proxy->loop, fd, (struct waker){on_datagrams, dns})))
        return fail_memory(err);
    on_datagrams(dns);
    return true;
}

void dns_stop(struct dns_socket *dns)
{
    if (dns->stream)
        answer_datagrams(dns, QUERIES_AT_THE_END);
    stream_close(&dns->stream);
}

static enum step door_dns_step(struct connection *conn)
{
    struct stream *client = conn->client;
    enum io result = stream_flush(client);
    struct cursor cursor = {.rest = buffer_span(&client->in)};
    struct span query = cursor_vector(&cursor, 2).rest;
    if (result == IO_DONE && !cursor.ran_out) {
        struct name_asker asker = {conn->group, connection_client_socket(conn)};
        AUTO_BUFFER struct buffer out = {0};
        answer(conn->proxy, &asker, query, &out);
        buffer_add_u16(&client->out, (unsigned)buffer_length(&out));
        buffer_add_span(&client->out, buffer_span(&out));
        buffer_consume(&client->in, 2 + query.length);
        connection_set_deadline(conn, HANDSHAKE_MS);
        return buffer_length(&out) ? STEP_AGAIN : STEP_CLOSE;
    }
    if (result == IO_DONE && (result = stream_fill(client)) == IO_DONE)
        return STEP_AGAIN;
    return result == IO_WAIT && !conn->deadline.expired ? STEP_WAIT : STEP_CLOSE;
}

const struct stage stage_door_dns = {.step = door_dns_step};
