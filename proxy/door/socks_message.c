#include "proxy/door/socks_message.h"

#include <string.h>

enum parse_result socks_parse_greeting(struct cursor *cursor, struct span *methods)
{
    uint32_t version = cursor_number(cursor, 1);
    if (!cursor->ran_out && version != SOCKS_VERSION)
        return PARSE_INVALID;
    *methods = cursor_vector(cursor, 1).rest;
    return cursor->ran_out ? PARSE_NEED_MORE : PARSE_DONE;
}

enum parse_result socks_parse_message(struct cursor *cursor, struct socks_message *message)
{
    *message = (struct socks_message){0};
    uint32_t version = cursor_number(cursor, 1);
    if (!cursor->ran_out && version != SOCKS_VERSION)
        return PARSE_INVALID;
    message->code = (uint8_t)cursor_number(cursor, 1);
    cursor_take(cursor, 1); /* reserved */
    message->address_type = (uint8_t)cursor_number(cursor, 1);
    if (message->address_type == SOCKS_ADDRESS_IPV4)
        message->address = cursor_take(cursor, 4);
    else if (message->address_type == SOCKS_ADDRESS_IPV6)
        message->address = cursor_take(cursor, 16);
    else if (message->address_type == SOCKS_ADDRESS_NAME)
        message->address = cursor_vector(cursor, 1).rest;
    else if (!cursor->ran_out)
        return PARSE_INVALID;
    message->port = (uint16_t)cursor_number(cursor, 2);
    return cursor->ran_out ? PARSE_NEED_MORE : PARSE_DONE;
}

enum parse_result socks_parse_login(struct cursor *cursor, struct span *user, struct span *password)
{
    uint32_t version = cursor_number(cursor, 1);
    if (!cursor->ran_out && version != SOCKS_LOGIN_VERSION)
        return PARSE_INVALID;
    *user = cursor_vector(cursor, 1).rest;
    *password = cursor_vector(cursor, 1).rest;
    return cursor->ran_out ? PARSE_NEED_MORE : PARSE_DONE;
}

static void write_short_text(struct buffer *out, const char *text)
{
    buffer_add_u8(out, (unsigned)strlen(text));
    buffer_add_text(out, text);
}

void socks_write_greeting(struct buffer *out, bool offer_login)
{
    const uint8_t greeting[] = {SOCKS_VERSION, offer_login ? 2 : 1, SOCKS_METHOD_NONE,
                                SOCKS_METHOD_PASSWORD};
    buffer_add(out, greeting, 2U + greeting[1]);
}

void socks_write_login(struct buffer *out, const char *user, const char *password)
{
    buffer_add_u8(out, SOCKS_LOGIN_VERSION);
    write_short_text(out, user);
    write_short_text(out, password);
}

void socks_write_connect(struct buffer *out, const struct endpoint *target)
{
    const struct ip *address = &target->host.address;
    buffer_add(out, (const uint8_t[]){SOCKS_VERSION, SOCKS_CONNECT, 0}, 3);
    if (address->length) {
        buffer_add_u8(out, address->length == 4 ? SOCKS_ADDRESS_IPV4 : SOCKS_ADDRESS_IPV6);
        buffer_add(out, address->bytes, address->length);
    } else {
        buffer_add_u8(out, SOCKS_ADDRESS_NAME);
        write_short_text(out, target->host.name);
    }
    buffer_add_u16(out, target->port);
}

const char *socks_reply_text(uint8_t code)
{
    static const char *const texts[] = {
        "succeeded",           "general failure",       "not allowed by its rules",
        "network unreachable", "host unreachable",      "connection refused",
        "timed out",           "command not supported", "address type not supported",
    };
    return code < COUNT_OF(texts) ? texts[code] : "unknown";
}

void socks_write_reply(struct buffer *out, uint8_t code)
{
    /* The bound address stays zero, so that the client does not learn the host's. */
    const uint8_t reply[10] = {SOCKS_VERSION, code, 0, SOCKS_ADDRESS_IPV4};
    buffer_add(out, reply, sizeof reply);
}
