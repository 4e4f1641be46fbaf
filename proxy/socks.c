#include "proxy/socks.h"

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

void socks_write_reply(struct buffer *out, uint8_t code)
{
    /* The bound address stays zero: it is the host's, and no business of the client. */
    const uint8_t reply[10] = {SOCKS_VERSION, code, 0, SOCKS_ADDRESS_IPV4};
    buffer_add(out, reply, sizeof reply);
}
