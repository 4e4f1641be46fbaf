/* SOCKS5: an answer never changes as more bytes come, and what is read is written back alike. */
#include "fuzz.h"

#include "proxy/door/socks_message.h"

enum {
    LONGEST_MESSAGE = 513 /* a login */
};

/* Each writes what it has read back in the wire's form. */
typedef enum parse_result reader(struct cursor *cursor, struct buffer *out);

static void add_vector(struct span bytes, struct buffer *out)
{
    buffer_add_u8(out, (unsigned)bytes.length);
    buffer_add_span(out, bytes);
}

static enum parse_result read_greeting(struct cursor *cursor, struct buffer *out)
{
    struct span methods = {0};
    enum parse_result result = socks_parse_greeting(cursor, &methods);
    buffer_add_u8(out, SOCKS_VERSION);
    add_vector(methods, out);
    return result;
}

static enum parse_result read_login(struct cursor *cursor, struct buffer *out)
{
    struct span user = {0};
    struct span password = {0};
    enum parse_result result = socks_parse_login(cursor, &user, &password);
    buffer_add_u8(out, SOCKS_LOGIN_VERSION);
    add_vector(user, out);
    add_vector(password, out);
    return result;
}

static enum parse_result read_message(struct cursor *cursor, struct buffer *out)
{
    struct span start = cursor->rest;
    struct socks_message message;
    enum parse_result result = socks_parse_message(cursor, &message);
    if (result != PARSE_DONE)
        return result;
    uint8_t reserved = (uint8_t)start.data[2];
    buffer_add(out, (uint8_t[]){SOCKS_VERSION, message.code, reserved, message.address_type}, 4);
    if (message.address_type == SOCKS_ADDRESS_NAME)
        buffer_add_u8(out, (unsigned)message.address.length);
    buffer_add_span(out, message.address);
    buffer_add_u16(out, message.port);
    return result;
}

/* Returns the result that the input settles on, byte by byte, and how many bytes that takes. */
static enum parse_result settle(reader *read, struct span input, size_t *length)
{
    AUTO_BUFFER struct buffer unused = {.failed = true}; /* so that it never allocates */
    for (*length = 0;; ++*length) {
        enum parse_result result = read(&(struct cursor){.rest = {input.data, *length}}, &unused);
        if (result != PARSE_NEED_MORE || *length == input.length)
            return result;
        REQUIRE(*length < LONGEST_MESSAGE);
    }
}

static void check_reader(reader *read, struct span input)
{
    size_t length;
    struct cursor cursor = {.rest = input};
    AUTO_BUFFER struct buffer written = {0};
    enum parse_result result = read(&cursor, &written);
    REQUIRE(result == settle(read, input, &length));
    if (result != PARSE_DONE)
        return;
    REQUIRE(input.length - cursor.rest.length == length);
    REQUIRE(same_bytes(buffer_span(&written), (struct span){input.data, length}));
}

static bool read_target(struct span bytes, struct endpoint *target)
{
    struct socks_message message;
    if (socks_parse_message(&(struct cursor){.rest = bytes}, &message) != PARSE_DONE)
        return false;
    target->port = message.port;
    if (message.address_type == SOCKS_ADDRESS_NAME)
        return host_parse(message.address, &target->host, &(struct error){0});
    struct ip address = ip_from_bytes(message.address.data, message.address.length);
    target->host = host_from_address(&address);
    return true;
}

static void check_parent_gets_same_target(struct span input)
{
    struct endpoint asked;
    struct endpoint passed_on;
    if (!read_target(input, &asked))
        return;
    AUTO_BUFFER struct buffer request = {0};
    socks_write_connect(&request, &asked);
    REQUIRE(read_target(buffer_span(&request), &passed_on));
    REQUIRE(endpoint_equals(&asked, &passed_on));
}

void fuzz_socks(struct span input)
{
    check_reader(read_greeting, input);
    check_reader(read_login, input);
    check_reader(read_message, input);
    check_parent_gets_same_target(input);
}
