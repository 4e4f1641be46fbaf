#include "proxy/gate/log.h"

#include <string.h>

enum {
    SAME_LOOKUP_MS = 250,
    LONGEST_LOGGED_PATH = 1024,
    LEAST_PROGRESS_BYTES = 64 * 1024,
    LONGEST_PROGRESS_MS = 30000,
};

/* What an event's fields point to. */
struct event_texts {
    char address[IP_TEXT_SIZE], parent[ENDPOINT_TEXT_SIZE];
};

static struct event complete(const struct connection *conn, struct event event, const char *host,
                             uint16_t port, const struct ip *address, struct event_texts *texts)
{
    event.kind = event.kind ? event.kind : event.method ? EVENT_HTTP : EVENT_NET;
    event.via = conn->via;
    event.pid = conn->pid;
    event.ppid = conn->ppid;
    event.exe = conn->exe;
    event.call = conn->call;
    if (conn->group)
        event_set_origin(&event, &conn->group->origin);
    if (conn->parent && event.verdict != VERDICT_DENY)
        event.parent = endpoint_format(&conn->parent->endpoint, texts->parent);
    event.host = host;
    event.port = port;
    event.addr = address->length ? ip_format(address, texts->address) : NULL;
    return event;
}

static bool record(const struct connection *conn, struct event event, const char *host,
                   uint16_t port, const struct ip *address)
{
    struct event_texts texts;
    event = complete(conn, event, host, port, address, &texts);
    return audit_record(conn->proxy->settings.audit, &event);
}

static void record_soon(const struct connection *conn, struct event event, const char *host,
                        const struct ip *address, bool *is_written)
{
    struct event_texts texts;
    event = complete(conn, event, host, conn->target.port, address, &texts);
    audit_record_soon(conn->proxy->settings.audit, &event, is_written);
}

static struct event event_for(const struct refusal *refusal)
{
    const struct request_record *request = refusal->request;
    unsigned status =
        request && refusal->kind != REFUSAL_TOLERATED && refusal->kind != REFUSAL_SECRET_WITHHELD
            ? refusal_codes(refusal)->http_status
            : refusal->parent_status;
    return (struct event){
        .verdict = refusal_codes(refusal)->verdict,
        .method = request ? request->method : NULL,
        .path = request ? request->path : NULL,
        .reason = refusal_codes(refusal)->reason,
        .status = {status != 0, status},
        .rule = refusal->rule,
        .detail = refusal->detail,
        .fix = refusal->fix,
    };
}

void gate_log_refusal(struct connection *conn, const struct refusal *refusal)
{
    if (refusal_codes(refusal)->verdict != VERDICT_NONE && !refusal->is_logged)
        record(conn, event_for(refusal), refusal->subject.host.name, refusal->subject.port,
               &refusal->address);
}

/* One look-up is several queries, for A, AAAA and HTTPS records. */
static bool is_same_lookup(struct dns_socket *dns, uint64_t now, const char *name, unsigned call)
{
    if (now - dns->last_refused.at < SAME_LOOKUP_MS && dns->last_refused.call == call &&
        !strcmp(dns->last_refused.name, name))
        return true;
    text_format(dns->last_refused.name, sizeof dns->last_refused.name, "%s", name);
    dns->last_refused.at = now;
    dns->last_refused.call = call;
    return false;
}

void gate_log_name_refusal(struct proxy *proxy, const struct name_asker *asker,
                           const struct refusal *refusal)
{
    struct client_group *group = asker->group;
    struct event event = event_for(refusal);
    event.kind = EVENT_DNS;
    event.host = refusal->subject.host.name;
    const struct client_network *clients = group ? &group->clients : &proxy->settings.clients;
    struct client_process process = {0};
    if (clients->find_processes)
        clients->find_processes(clients->context, &asker->socket, 1, &process);
    if (clients->await_processes)
        clients->await_processes(clients->context);
    AUTO_FREE char *exe = process.exe;
    event.pid = process.pid;
    event.ppid = process.ppid;
    event.exe = exe;
    event.call = process.call;
    if (group)
        event_set_origin(&event, &group->origin);
    if (!is_same_lookup(group ? &group->dns : &proxy->dns, uv_now(proxy->loop), event.host,
                        (unsigned)event.call))
        audit_record(proxy->settings.audit, &event);
}

static bool refuse_unrecorded(const struct connection *conn, struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_NO_AUDIT, &conn->target, "the audit log cannot be written");
    return false;
}

void gate_begin_open(struct connection *conn, bool *is_written)
{
    conn->opened_at = uv_now(conn->proxy->loop);
    conn->progress =
        (struct connection_progress){.is_open = !conn->stays_in_jail, .told_at = conn->opened_at};
    struct event event = {.verdict = VERDICT_ALLOW, .op = "open", .rule = conn->rule};
    *is_written = conn->stays_in_jail; /* like those that go there without the proxy */
    if (!conn->stays_in_jail)
        record_soon(conn, event, conn->target.host.name, &conn->address, is_written);
}

bool gate_finish_open(const struct connection *conn, const bool *is_written,
                      struct refusal *refusal)
{
    audit_flush(conn->proxy->settings.audit);
    return *is_written || refuse_unrecorded(conn, refusal);
}

bool gate_can_record(const struct connection *conn, struct refusal *refusal)
{
    return !audit_is_failing(conn->proxy->settings.audit) || refuse_unrecorded(conn, refusal);
}

/* When the bytes have grown by a quarter, or have stopped, or now and then. */
static bool is_progress_due(const struct connection *conn, uint64_t total, uint64_t now)
{
    uint64_t told = conn->progress.up + conn->progress.down;
    bool is_overdue = now - conn->progress.told_at >= LONGEST_PROGRESS_MS;
    if (total - told < LEAST_PROGRESS_BYTES)
        return total > told &&
               (is_overdue || (told && total == conn->progress.seen && conn->progress.is_moving));
    return is_overdue || total == conn->progress.seen || total - told >= told / 4;
}

void gate_log_progress(struct connection *conn)
{
    if (!conn->progress.is_open || !conn->origin)
        return;
    uint64_t now = uv_now(conn->proxy->loop);
    uint64_t up = conn->origin->sent;
    uint64_t down = conn->origin->received;
    struct event event = {.kind = EVENT_PROGRESS,
                          .open_up = SOME_NUMBER(up - conn->progress.up),
                          .open_down = SOME_NUMBER(down - conn->progress.down)};
    /* Most connections end before their second look, and need no such record. */
    if (conn->progress.seen && is_progress_due(conn, up + down, now) &&
        record(conn, event, conn->target.host.name, conn->target.port, &conn->address))
        conn->progress =
            (struct connection_progress){up, down, .is_open = true, .told_at = now,
                                         .is_moving = up + down != conn->progress.seen};
    conn->progress.seen = up + down;
}

void gate_log_close(struct connection *conn)
{
    bool has_told = conn->progress.up || conn->progress.down;
    struct event event = {
        .verdict = VERDICT_ALLOW,
        .op = "close",
        .rule = conn->rule,
        .bytes_up = SOME_NUMBER(conn->origin->sent),
        .bytes_down = SOME_NUMBER(conn->origin->received),
        .open_up = {has_told, conn->progress.up},
        .open_down = {has_told, conn->progress.down},
        .ms = SOME_NUMBER(uv_now(conn->proxy->loop) - conn->opened_at),
    };
    conn->progress.is_open = false;
    if (conn->stays_in_jail)
        return;
    record_soon(conn, event, conn->target.host.name, &conn->address, NULL);
    /* A client that is still there must not learn of the end before the log does. */
    if (conn->client && conn->client->ended)
        proxy_flush_log_soon(conn->proxy);
    else
        proxy_flush_log(conn->proxy);
}

struct request_record *gate_begin_request(const struct connection *conn, const char *host,
                                          const char *method, struct span path)
{
    bool is_path = span_starts_nocase(path, "/") || span_equals(path, "*");
    path.length = is_path ? SMALLER(span_find(path, "#"), LONGEST_LOGGED_PATH) : 0;
    size_t host_size = strlen(host) + 1;
    size_t method_size = strlen(method) + 1;
    struct request_record *request =
        calloc(1, sizeof *request + host_size + method_size + path.length + 1);
    if (!request)
        return NULL;
    char *text = (char *)(request + 1);
    request->host = memcpy(text, host, host_size);
    request->method = memcpy(text + host_size, method, method_size);
    request->path = memcpy(text + host_size + method_size, path.data, path.length);
    request->began_at = uv_now(conn->proxy->loop);
    return request;
}

void gate_end_request(struct connection *conn, struct request_record *request, uint64_t up,
                      uint64_t down)
{
    if (request && request->is_admitted) {
        struct event event = {
            .verdict = VERDICT_ALLOW,
            .method = request->method,
            .path = request->path,
            .status = {request->status != 0, request->status},
            .rule = request->rule ? request->rule : conn->rule,
            .bytes_up = SOME_NUMBER(up),
            .bytes_down = SOME_NUMBER(down),
            .ms = SOME_NUMBER(uv_now(conn->proxy->loop) - request->began_at),
        };
        record_soon(conn, event, request->host, &(struct ip){0}, NULL);
        proxy_flush_log_soon(conn->proxy);
    }
    if (request)
        free(request->rule);
    free(request);
}
