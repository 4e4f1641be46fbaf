/* The messages of SOCKS5 (RFC 1928) and its login (RFC 1929), as pure functions of bytes. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "conf/host.h"

enum {
    SOCKS_VERSION = 5,
    SOCKS_METHOD_NONE = 0,
    SOCKS_METHOD_PASSWORD = 2,
    SOCKS_LOGIN_VERSION = 1,
    SOCKS_METHOD_UNACCEPTABLE = 0xff,
    SOCKS_CONNECT = 1,
    SOCKS_SUCCEEDED = 0,
    SOCKS_ADDRESS_IPV4 = 1,
    SOCKS_ADDRESS_NAME = 3,
    SOCKS_ADDRESS_IPV6 = 4,
};

/* A request or a reply; they have the same layout. */
struct socks_message {
    uint8_t code; /* the command, or the reply */
    uint8_t address_type;
    struct span address;
    uint16_t port;
};

/* On PARSE_DONE, each leaves the cursor after its message. */
enum parse_result socks_parse_greeting(struct cursor *cursor, struct span *methods);
enum parse_result socks_parse_login(struct cursor *cursor, struct span *user,
                                    struct span *password);
enum parse_result socks_parse_message(struct cursor *cursor, struct socks_message *message);

void socks_write_greeting(struct buffer *out, bool offer_login);
void socks_write_login(struct buffer *out, const char *user, const char *password);
void socks_write_connect(struct buffer *out, const struct endpoint *target);
void socks_write_reply(struct buffer *out, uint8_t code);

const char *socks_reply_text(uint8_t code);
