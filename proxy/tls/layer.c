/*
 * OpenSSL's writes never block: records collect in `encrypted` and are sent in one call. The socket
 * is read at most once per wake-up, and OpenSSL is then drained, so that no byte stays in its
 * buffers where poll cannot see it.
 */
#include "proxy/tls/layer.h"

#include "ca/errors.h"
#include "ca/origin_sessions.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

enum {
    BATCH_BYTES = 128 * 1024,
    RECORD_BYTES = SSL3_RT_MAX_PLAIN_LENGTH,
};

struct tls {
    SSL *ssl;
    struct stream *stream;
    struct tls *below;
    struct buffer early;     /* read before this layer began */
    struct buffer encrypted; /* of the lowest layer only */
    char *certificate_error; /* why the peer's certificate was rejected */
    const char *failure;
    struct ca_trust *newer_trust; /* if the CAs were read anew during the handshake */
    bool is_drained, owes_ticket, got_close_notify, sends_no_close_notify;
};

static struct tls *lowest(struct tls *tls)
{
    while (tls->below)
        tls = tls->below;
    return tls;
}

/* After a failed OpenSSL call: records on the stream whether it has ended or is broken. */
static void note_ssl_error(struct tls *tls, int result)
{
    int kind = SSL_get_error(tls->ssl, result);
    if (kind == SSL_ERROR_ZERO_RETURN) {
        tls->got_close_notify = tls->stream->ended = true;
    } else if (kind != SSL_ERROR_WANT_READ) {
        const char *reason = openssl_take_error();
        tls->failure = tls->failure ? tls->failure : reason;
        tls->stream->read_error = EPROTO;
    }
}

static int read_lower_layer(struct tls *tls, char *bytes, int size)
{
    struct stream *stream = tls->stream;
    if (tls->below) {
        int length = SSL_read(tls->below->ssl, bytes, size);
        if (length <= 0)
            note_ssl_error(tls->below, length);
        return length;
    }
    if (!(stream->ready & UV_READABLE) || stream->ended || stream->read_error)
        return -1;
    ssize_t length = recv(stream->fd, bytes, (size_t)size, 0);
    if (length >= 0 || errno != EAGAIN)
        stream_note_read(stream, length);
    stream->ready &= ~UV_READABLE;
    return (int)length;
}

/* The socket's end and errors are recorded on the stream; OpenSSL is always told to retry. */
static int transport_read(BIO *transport, char *bytes, int size)
{
    struct tls *tls = BIO_get_data(transport);
    int length = (int)SMALLER(buffer_length(&tls->early), (size_t)size);
    memcpy(bytes, buffer_span(&tls->early).data, (size_t)length);
    buffer_consume(&tls->early, (size_t)length);
    BIO_clear_retry_flags(transport);
    if (length || (length = read_lower_layer(tls, bytes, size)) > 0)
        return length;
    BIO_set_retry_read(transport);
    return -1;
}

static bool write_lower_layer(struct tls *tls, struct span bytes)
{
    if (tls->below)
        return !bytes.length || SSL_write(tls->below->ssl, bytes.data, (int)bytes.length) > 0;
    buffer_add_span(&tls->encrypted, bytes);
    return !tls->encrypted.failed;
}

static int transport_write(BIO *transport, const char *bytes, int length)
{
    return write_lower_layer(BIO_get_data(transport), (struct span){bytes, (size_t)length}) ? length
                                                                                            : -1;
}

static long transport_control(BIO *transport, int request, long number, void *pointer)
{
    (void)transport, (void)number, (void)pointer;
    return request == BIO_CTRL_FLUSH;
}

static BIO *new_transport(void)
{
    static BIO_METHOD *method;
    if (!method && (method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "stream"))) {
        BIO_meth_set_read(method, transport_read);
        BIO_meth_set_write(method, transport_write);
        BIO_meth_set_ctrl(method, transport_control);
    }
    return method ? BIO_new(method) : NULL;
}

void tls_replace_trust(struct stream *stream, struct ca_trust *trust)
{
    for (struct tls *tls = stream ? stream->tls : NULL; tls; tls = tls->below) {
        if (SSL_is_init_finished(tls->ssl))
            continue;
        tls->newer_trust = trust;
        SSL_CTX *context = ca_trust_context(trust);
        if (!context || !SSL_set1_verify_cert_store(tls->ssl, SSL_CTX_get_cert_store(context)))
            stream->read_error = ENOMEM;
    }
}

static enum io send_encrypted(struct stream *stream)
{
    return stream_send(stream, &lowest(stream->tls)->encrypted);
}

/* A session that was offered before the CAs changed says nothing about the new ones. */
static bool is_still_trusted(struct tls *tls)
{
    if (!tls->newer_trust || !SSL_session_reused(tls->ssl) ||
        ca_trust_verify_session(tls->newer_trust, tls->ssl))
        return true;
    tls->failure = "certificate verify failed";
    tls->stream->read_error = EPROTO;
    return false;
}

enum io tls_handshake(struct stream *stream)
{
    struct tls *tls = stream->tls;
    ERR_clear_error();
    int result = SSL_do_handshake(tls->ssl);
    if (result != 1)
        note_ssl_error(tls, result);
    else if (!is_still_trusted(tls))
        return IO_READ_ERROR;
    tls->is_drained = false;
    enum io sent = send_encrypted(stream);
    if (result == 1 || sent == IO_WRITE_ERROR)
        return result == 1 ? IO_DONE : sent;
    stream->ready &= ~UV_READABLE;
    return stream_may_read(stream);
}

static void decrypt_records(struct tls *tls)
{
    struct buffer *in = &tls->stream->in;
    ERR_clear_error();
    for (size_t wanted = BATCH_BYTES + RECORD_BYTES;; wanted = RECORD_BYTES) {
        char *room = buffer_reserve(in, wanted);
        int length = room ? SSL_read(tls->ssl, room, RECORD_BYTES) : 0;
        if (length <= 0) {
            if (room)
                note_ssl_error(tls, length);
            else
                tls->stream->read_error = ENOMEM;
            break;
        }
        buffer_commit(in, (size_t)length);
    }
    buffer_consume(in, 0);
    tls->is_drained = true;
}

static enum io tls_fill(struct stream *stream)
{
    size_t before = buffer_length(&stream->in);
    if (!stream->read_error && (!stream->tls->is_drained || stream_may_read(stream) == IO_DONE))
        decrypt_records(stream->tls);
    send_encrypted(stream);
    if (buffer_length(&stream->in) > before)
        return IO_DONE;
    stream->ready &= ~UV_READABLE;
    return stream_may_read(stream);
}

/*
 * In TLS 1.3 the client's ticket goes with the first answer. Sent alone it would cost a wake-up,
 * and a client that never reads would lose its last bytes to a reset.
 */
static int write_plain(struct tls *tls, const char *bytes, size_t length)
{
    if (tls->owes_ticket)
        SSL_new_session_ticket(tls->ssl);
    tls->owes_ticket = false;
    return SSL_write(tls->ssl, bytes, (int)length);
}

static enum io encrypt_batch(struct stream *stream)
{
    struct tls *tls = stream->tls;
    if (!SSL_is_init_finished(tls->ssl)) {
        enum io result = tls_handshake(stream);
        if (result == IO_DONE || result == IO_WAIT)
            return result;
    }
    size_t length = SMALLER(buffer_length(&stream->out), (size_t)2 * BATCH_BYTES);
    ERR_clear_error();
    if (stream->read_error == EPROTO || !SSL_is_init_finished(tls->ssl) ||
        !buffer_reserve(&lowest(tls)->encrypted, length + length / 128 + 128) ||
        write_plain(tls, buffer_span(&stream->out).data, length) <= 0) {
        stream->write_error = stream->write_error ? stream->write_error : EPIPE;
        return IO_WRITE_ERROR;
    }
    buffer_consume(&stream->out, length);
    return IO_DONE;
}

static enum io tls_flush(struct stream *stream)
{
    enum io result;
    while ((result = send_encrypted(stream)) == IO_DONE && buffer_length(&stream->out) &&
           (result = encrypt_batch(stream)) == IO_DONE)
        continue;
    return result;
}

static enum io tls_shut(struct stream *stream)
{
    struct buffer *encrypted = &lowest(stream->tls)->encrypted;
    for (struct tls *tls = stream->tls; tls; tls = tls->below) {
        if (!tls->sends_no_close_notify && !tls->failure && SSL_is_init_finished(tls->ssl))
            SSL_shutdown(tls->ssl);
        tls->sends_no_close_notify = true;
    }
    return stream_send(stream, encrypted);
}

void tls_pass_on_end(const struct stream *from, struct stream *to)
{
    if (from && from->tls && to->tls && from->ended && !from->tls->got_close_notify)
        to->tls->sends_no_close_notify = true;
}

static void tls_free(struct stream *stream)
{
    for (struct tls *tls; (tls = stream->tls);) {
        stream->tls = tls->below;
        SSL_free(tls->ssl);
        buffer_clear(&tls->early);
        buffer_clear(&tls->encrypted);
        free(tls->certificate_error);
        free(tls);
    }
}

static bool start(struct stream *stream, SSL *ssl)
{
    struct tls *tls = ssl ? calloc(1, sizeof *tls) : NULL;
    BIO *transport = tls ? new_transport() : NULL;
    if (!transport) {
        SSL_free(ssl);
        free(tls);
        return false;
    }
    *tls = (struct tls){.ssl = ssl, .stream = stream, .below = stream->tls, .early = stream->in};
    static const struct tls_calls calls = {tls_fill, tls_flush, tls_shut, tls_free};
    stream->tls = tls;
    stream->tls_calls = &calls;
    stream->in = (struct buffer){0};
    BIO_set_data(transport, tls);
    BIO_set_init(transport, 1);
    SSL_set_bio(ssl, transport, transport);
    SSL_set_read_ahead(ssl, 1);
    SSL_set_default_read_buffer_len(ssl, BATCH_BYTES);
    SSL_set_mode(ssl, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(ssl, SSL_OP_NO_RENEGOTIATION);
    bool is_queued = !stream->out.failed && write_lower_layer(tls, buffer_span(&stream->out));
    buffer_clear(&stream->out);
    return is_queued;
}

static bool expect_host(SSL *ssl, const struct host *host)
{
    if (host_is_address(host))
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host->name) == 1;
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl), host->name, 0) == 1 &&
           SSL_set_tlsext_host_name(ssl, host->name) == 1;
}

bool tls_start_client(struct stream *stream, SSL_CTX *context, const struct host *host,
                      struct span protocols)
{
    if (!context || !start(stream, SSL_new(context)))
        return false;
    SSL *ssl = stream->tls->ssl;
    SSL_set_connect_state(ssl);
    return SSL_set_app_data(ssl, &stream->tls->certificate_error) && expect_host(ssl, host) &&
           (!protocols.length || SSL_set_alpn_protos(ssl, (const unsigned char *)protocols.data,
                                                     (unsigned)protocols.length) == 0);
}

bool tls_resume(struct stream *stream, const struct host *host, const struct endpoint *target)
{
    char where[ENDPOINT_TEXT_SIZE];
    char peer[sizeof host->name + sizeof where];
    return text_format(peer, sizeof peer, "%s %s", host->name, endpoint_format(target, where)) &&
           origin_sessions_offer(stream->tls->ssl, peer);
}

void tls_forget_session(const struct stream *stream)
{
    origin_sessions_forget(stream->tls->ssl);
}

bool tls_start_server(struct stream *stream, SSL *server)
{
    if (server)
        SSL_set_accept_state(server);
    if (!start(stream, server))
        return false;
    stream->tls->owes_ticket = true;
    return true;
}

void tls_protocol(const struct stream *stream, char out[TLS_PROTOCOL_SIZE])
{
    const unsigned char *name;
    unsigned length;
    SSL_get0_alpn_selected(stream->tls->ssl, &name, &length);
    text_format(out, TLS_PROTOCOL_SIZE, "%.*s", (int)length, length ? (const char *)name : "");
}

enum tls_failure tls_failure(const struct stream *stream)
{
    const struct tls *tls = stream->tls;
    return !tls || !tls->failure    ? TLS_FINE
           : tls->certificate_error ? TLS_BAD_CERTIFICATE
                                    : TLS_BROKEN;
}

const char *tls_describe_failure(const struct stream *stream)
{
    for (const struct tls *tls = stream->tls; tls; tls = tls->below)
        if (tls->failure)
            return tls->certificate_error ? tls->certificate_error : tls->failure;
    int error = stream->read_error ? stream->read_error : stream->write_error;
    return error ? strerror(error) : "the connection closed";
}
