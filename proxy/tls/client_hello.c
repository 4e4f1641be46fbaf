#include "proxy/tls/client_hello.h"

#include "base/buffer.h"

#include <string.h>

enum {
    RECORD_HANDSHAKE = 22,
    HANDSHAKE_CLIENT_HELLO = 1,
    EXTENSION_SERVER_NAME = 0,
    EXTENSION_PROTOCOLS = 16,
    NAME_TYPE_HOST = 0,
    VERSION_AND_RANDOM_BYTES = 34,
};

/* Servers differ in which of several names they take, so there may be only one. */
static bool read_server_name(struct cursor extension, struct client_hello *hello)
{
    struct cursor list = cursor_vector(&extension, 2);
    uint32_t type = cursor_number(&list, 1);
    struct span name = cursor_vector(&list, 2).rest;
    if (hello->has_server_name || list.ran_out || list.rest.length || extension.rest.length ||
        type != NAME_TYPE_HOST || name.length > sizeof hello->server_name)
        return false;
    memcpy(hello->server_name, name.data, name.length);
    hello->server_name_length = name.length;
    hello->has_server_name = true;
    return true;
}

static void read_protocols(struct cursor extension, struct client_hello *hello)
{
    struct span list = cursor_vector(&extension, 2).rest;
    hello->protocols_length = list.length <= sizeof hello->protocols ? list.length : 0;
    memcpy(hello->protocols, list.data, hello->protocols_length);
}

bool client_hello_offers(const struct client_hello *hello, const char *protocol)
{
    for (struct cursor list = {.rest = {hello->protocols, hello->protocols_length}};
         list.rest.length;)
        if (span_equals(cursor_vector(&list, 1).rest, protocol))
            return true;
    return false;
}

static bool read_body(struct cursor body, struct client_hello *hello)
{
    cursor_take(&body, VERSION_AND_RANDOM_BYTES);
    cursor_vector(&body, 1); /* session */
    cursor_vector(&body, 2); /* cipher suites */
    cursor_vector(&body, 1); /* compression methods */
    if (!body.rest.length)
        return !body.ran_out;

    struct cursor extensions = cursor_vector(&body, 2);
    while (extensions.rest.length) {
        uint32_t type = cursor_number(&extensions, 2);
        struct cursor content = cursor_vector(&extensions, 2);
        if (type == EXTENSION_SERVER_NAME && !read_server_name(content, hello))
            return false;
        if (type == EXTENSION_PROTOCOLS)
            read_protocols(content, hello);
    }
    return !extensions.ran_out && !body.rest.length;
}

enum parse_result client_hello_parse(struct span bytes, struct client_hello *hello)
{
    *hello = (struct client_hello){0};
    struct cursor records = {.rest = bytes};
    AUTO_BUFFER struct buffer joined = {0};
    for (;;) {
        uint32_t record_type = cursor_number(&records, 1);
        if (!records.ran_out && record_type != RECORD_HANDSHAKE)
            return PARSE_INVALID;
        cursor_take(&records, 2); /* version */
        struct span fragment = cursor_vector(&records, 2).rest;
        if (records.ran_out)
            return PARSE_NEED_MORE;
        buffer_add_span(&joined, fragment);

        struct cursor message = {.rest = buffer_span(&joined)};
        if (!fragment.length || joined.failed ||
            cursor_number(&message, 1) != HANDSHAKE_CLIENT_HELLO)
            return PARSE_INVALID;
        struct cursor body = cursor_vector(&message, 3);
        if (!message.ran_out)
            return read_body(body, hello) ? PARSE_DONE : PARSE_INVALID;
    }
}
