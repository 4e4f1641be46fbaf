#include "proxy/http/rewrite.h"

#include "conf/host.h"

bool http_split_url(struct span target, struct http_url *url)
{
    url->scheme = (struct span){target.data, span_find(target, ":/")};
    struct span rest = span_from(target, url->scheme.length);
    if (!url->scheme.length || !span_starts_nocase(rest, "://"))
        return false;
    rest = span_from(rest, 3);
    url->authority = (struct span){rest.data, span_find(rest, "/?#")};
    url->path = span_from(rest, url->authority.length);
    url->path.length = span_find(url->path, "#");
    url->authority = host_without_login(url->authority);
    return true;
}

bool http_wants_upgrade(const struct http_message *request)
{
    struct span protocols;
    return http_find_field(request, "Upgrade", &protocols) &&
           http_field_lists(request, "Connection", span_of("upgrade"));
}

static void write_field(struct buffer *out, struct http_field field)
{
    buffer_add_span(out, field.name);
    buffer_add_text(out, ": ");
    buffer_add_span(out, field.value);
    buffer_add_text(out, "\r\n");
}

static bool is_one_of(struct span name, const char *const *names)
{
    while (*names && !span_equals_nocase(name, *names))
        names++;
    return *names;
}

/* The names that Connection lists. Real ones are few, and a cap keeps the work linear. */
struct listed_names {
    char storage[16][64];
    const char *names[17];
};

static void collect_listed(const struct http_message *message, struct listed_names *listed)
{
    size_t count = 0;
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);) {
        struct span word;
        while (span_equals_nocase(field.name, "Connection") && count < COUNT_OF(listed->storage) &&
               span_next_word(&field.value, ", \t", &word)) {
            text_format(listed->storage[count], sizeof listed->storage[count], "%.*s",
                        (int)word.length, word.data);
            listed->names[count] = listed->storage[count];
            count++;
        }
    }
    listed->names[count] = NULL;
}

static void write_end_to_end_fields(const struct http_message *message, bool upgrading,
                                    struct buffer *out)
{
    static const char *const hop_by_hop[] = {
        "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
        "TE",         "Upgrade",    "HTTP2-Settings",     "Host" /* replaced */, NULL,
    };
    static const char *const framing[] = {"Content-Length", "Transfer-Encoding", NULL};
    static const char *const upgrade[] = {"Upgrade", "HTTP2-Settings", NULL};
    struct listed_names listed;
    collect_listed(message, &listed);
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);)
        if (is_one_of(field.name, framing) || (upgrading && is_one_of(field.name, upgrade)) ||
            !(is_one_of(field.name, hop_by_hop) || is_one_of(field.name, listed.names)))
            write_field(out, field);
}

static void write_all_fields(const struct http_message *message, struct buffer *out)
{
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);)
        write_field(out, field);
    buffer_add_text(out, "\r\n");
}

static void end_request_line(const struct http_message *request, struct span target,
                             struct buffer *out)
{
    buffer_add_span(out, target);
    buffer_format(out, " HTTP/1.%u\r\n", request->parser.http_minor);
}

static void write_status_line(const struct http_message *response, struct buffer *out)
{
    struct span reason = http_start_text(response);
    buffer_format(out, "HTTP/1.%u %03u %.*s\r\n", response->parser.http_minor,
                  response->parser.status_code, (int)reason.length, reason.data);
}

void http_write_request_as_is(const struct http_message *request, struct buffer *out)
{
    buffer_format(out, "%s ", http_method(request));
    end_request_line(request, http_start_text(request), out);
    write_all_fields(request, out);
}

void http_write_response_as_is(const struct http_message *response, struct buffer *out)
{
    write_status_line(response, out);
    write_all_fields(response, out);
}

void http_forward_request(const struct http_message *request, const struct http_url *url,
                          const struct buffer *for_parent, struct buffer *out)
{
    bool upgrading = http_wants_upgrade(request);
    buffer_format(out, "%s %s", http_method(request), for_parent ? "http://" : "");
    if (for_parent)
        buffer_add_span(out, url->authority);
    buffer_add_text(out, span_starts_nocase(url->path, "/") ? "" : "/");
    end_request_line(request, url->path, out);
    if (for_parent)
        buffer_add_span(out, buffer_span(for_parent));
    write_field(out, (struct http_field){span_of("Host"), url->authority});
    write_end_to_end_fields(request, upgrading, out);
    struct span settings;
    if (upgrading && http_find_field(request, "HTTP2-Settings", &settings))
        buffer_add_text(out, "Connection: Upgrade, HTTP2-Settings\r\n");
    else if (upgrading)
        buffer_add_text(out, "Connection: Upgrade\r\n");
    else if (!request->keep_alive)
        buffer_add_text(out, "Connection: close\r\n");
    buffer_add_text(out, "\r\n");
}

void http_forward_response(const struct http_message *response, bool keep_alive, struct buffer *out)
{
    bool upgrading = response->parser.status_code == HTTP_STATUS_SWITCHING_PROTOCOLS;
    write_status_line(response, out);
    write_end_to_end_fields(response, upgrading, out);
    if (upgrading)
        buffer_add_text(out, "Connection: Upgrade\r\n");
    else if (response->parser.status_code >= HTTP_STATUS_OK)
        buffer_format(out, "Connection: %s\r\n", keep_alive ? "keep-alive" : "close");
    buffer_add_text(out, "\r\n");
}
