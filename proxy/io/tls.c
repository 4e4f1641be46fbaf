#include "proxy/io/tls.h"

#include "ca/trust.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>

struct tls {
    SSL *ssl;
    const char *failure;
};

static bool expect_host(SSL *ssl, const struct host *host)
{
    if (host_is_address(host))
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host->name) == 1;
    return SSL_set1_host(ssl, host->name) == 1 && SSL_set_tlsext_host_name(ssl, host->name) == 1;
}

bool tls_start_client(struct stream *stream, SSL_CTX *context, const struct host *host)
{
    if (!(stream->tls = calloc(1, sizeof *stream->tls)))
        return false;
    SSL *ssl = stream->tls->ssl = SSL_new(context);
    if (!ssl || !expect_host(ssl, host) || SSL_set_fd(ssl, stream->fd) != 1)
        return false;
    SSL_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                          SSL_MODE_RELEASE_BUFFERS);
    /* Many proxies close without an alert. What runs inside notices a cut by itself. */
    SSL_set_options(ssl, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    SSL_set_connect_state(ssl);
    return true;
}

static ssize_t translate(struct tls *tls, int result, int *awaited)
{
    if (result > 0)
        return result;
    int kind = SSL_get_error(tls->ssl, result);
    if (kind == SSL_ERROR_ZERO_RETURN)
        return 0;
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) {
        *awaited = kind == SSL_ERROR_WANT_READ ? UV_READABLE : UV_WRITABLE;
        errno = EAGAIN;
    } else if (kind != SSL_ERROR_SYSCALL || !errno || errno == EAGAIN) {
        long verdict = SSL_get_verify_result(tls->ssl);
        tls->failure = verdict ? X509_verify_cert_error_string(verdict) : trust_take_error();
        errno = EPROTO;
    }
    return -1;
}

ssize_t tls_read(struct stream *stream, char *bytes, size_t size, int *awaited)
{
    /* `size` holds a whole record, so nothing stays in OpenSSL where poll cannot see it. */
    ERR_clear_error();
    return translate(stream->tls, SSL_read(stream->tls->ssl, bytes, (int)size), awaited);
}

ssize_t tls_write(struct stream *stream, struct span bytes, int *awaited)
{
    ERR_clear_error();
    int result = SSL_write(stream->tls->ssl, bytes.data, (int)bytes.length);
    ssize_t written = translate(stream->tls, result, awaited);
    if (written == 0)
        errno = EPIPE;
    return written ? written : -1;
}

void tls_shut(struct stream *stream)
{
    SSL_shutdown(stream->tls->ssl);
}

void tls_free(struct stream *stream)
{
    SSL_free(stream->tls->ssl);
    free(stream->tls);
}

const char *tls_describe_failure(const struct stream *stream)
{
    if (stream->tls && stream->tls->failure)
        return stream->tls->failure;
    int error = stream->read_error ? stream->read_error : stream->write_error;
    return error ? strerror(error) : "the connection closed";
}
