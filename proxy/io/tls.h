/* TLS on a stream. The handshake happens by itself with the first read or write. */
#pragma once

#include "conf/host.h"
#include "proxy/io/stream.h"

#include <openssl/types.h>

/* From now on the stream speaks TLS to a peer that has to prove that it is `host`. */
MUST_USE bool tls_start_client(struct stream *stream, SSL_CTX *context, const struct host *host);

/* Why the stream broke, whether it speaks TLS or not. */
const char *tls_describe_failure(const struct stream *stream);

/* For stream.c. Like recv and send; on EAGAIN, `awaited` says for which event. */
ssize_t tls_read(struct stream *stream, char *bytes, size_t size, int *awaited);
ssize_t tls_write(struct stream *stream, struct span bytes, int *awaited);
void tls_shut(struct stream *stream);
void tls_free(struct stream *stream);
