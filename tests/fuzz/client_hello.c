/* ClientHello: neither reads nor records change the result, and OpenSSL sees the same name. */
#include "fuzz.h"

#include "proxy/tls/client_hello.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static struct span name_of(const struct client_hello *hello)
{
    return (struct span){hello->server_name, hello->server_name_length};
}

static bool same_hello(const struct client_hello *a, const struct client_hello *b)
{
    return a->has_server_name == b->has_server_name && same_bytes(name_of(a), name_of(b)) &&
           same_bytes((struct span){a->protocols, a->protocols_length},
                      (struct span){b->protocols, b->protocols_length});
}

static void check_start(struct span start, enum parse_result of_whole,
                        const struct client_hello *whole)
{
    AUTO_FREE char *copy = exact_copy(start);
    struct client_hello hello;
    enum parse_result result = client_hello_parse((struct span){copy, start.length}, &hello);
    REQUIRE(result == PARSE_NEED_MORE || result == of_whole);
    REQUIRE(result != PARSE_DONE || same_hello(&hello, whole));
}

static void check_other_records(struct span input, const struct client_hello *whole)
{
    size_t record_length = 1 + choice_from(input, 64);
    AUTO_BUFFER struct buffer joined = {0};
    for (struct cursor records = {.rest = input}; records.rest.length;) {
        cursor_take(&records, 3);
        buffer_add_span(&joined, cursor_vector(&records, 2).rest);
    }
    AUTO_BUFFER struct buffer wire = {0};
    for (struct span rest = buffer_span(&joined); rest.length;) {
        struct span fragment = take_piece(&rest, record_length);
        buffer_add_text(&wire, "\x16\x03\x01");
        buffer_add_u16(&wire, (unsigned)fragment.length);
        buffer_add_span(&wire, fragment);
    }
    struct client_hello hello;
    REQUIRE(client_hello_parse(buffer_span(&wire), &hello) == PARSE_DONE);
    REQUIRE(same_hello(&hello, whole));
}

/* Ends the handshake here: the rest of it would only cost time. */
static int compare_names(SSL *server, int *alert, void *unused)
{
    (void)unused;
    const struct client_hello *hello = SSL_get_app_data(server);
    const unsigned char *bytes;
    size_t length;
    bool is_named = SSL_client_hello_get0_ext(server, TLSEXT_TYPE_server_name, &bytes, &length);
    REQUIRE(is_named == hello->has_server_name);
    /* The name follows the list's length, its own type and its own length. */
    REQUIRE(!is_named ||
            same_bytes(span_from((struct span){(const char *)bytes, length}, 5), name_of(hello)));
    *alert = SSL_AD_INTERNAL_ERROR;
    return SSL_CLIENT_HELLO_ERROR;
}

static void check_against_openssl(struct span input, struct client_hello *hello)
{
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_server_method());
        REQUIRE(context);
        SSL_CTX_set_client_hello_cb(context, compare_names, NULL);
    }
    SSL *server = SSL_new(context);
    REQUIRE(server);
    SSL_set_app_data(server, hello);
    SSL_set_bio(server, BIO_new_mem_buf(input.data, (int)input.length), BIO_new(BIO_s_null()));
    SSL_accept(server);
    SSL_free(server);
    ERR_clear_error();
}

void fuzz_client_hello(struct span input)
{
    struct client_hello hello;
    enum parse_result result = client_hello_parse(input, &hello);
    check_start((struct span){input.data, choice_from(input, input.length + 1)}, result, &hello);
    if (result != PARSE_DONE)
        return;
    check_other_records(input, &hello);
    check_against_openssl(input, &hello);
    REQUIRE(!client_hello_offers(&hello, "h2") || hello.protocols_length >= 3);
}
