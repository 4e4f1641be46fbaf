/*
 * TLS on a stream, also inside other TLS, as behind an https:// parent. What the stream holds when
 * TLS starts belongs to the layer below. The handshake happens by itself with the first read or
 * write, or by tls_handshake.
 */
#pragma once

#include "ca/ca_trust.h"
#include "conf/host.h"
#include "proxy/io/stream.h"

#include <openssl/types.h>

enum {
    TLS_PROTOCOL_SIZE = 256
};

/* The peer has to prove that it is `host`. `protocols` is an ALPN list, or empty. */
MUST_USE bool tls_start_client(struct stream *stream, SSL_CTX *context, const struct host *host,
                               struct span protocols);

/* Then, before tls_handshake: resumes the last session with that host at `target`, if it may. */
MUST_USE bool tls_resume(struct stream *stream, const struct host *host,
                         const struct endpoint *target);

/* For a handshake that has failed or stalled: the next one will be a full one. */
void tls_forget_session(const struct stream *stream);

/* Takes over `server`, which may be NULL. */
MUST_USE bool tls_start_server(struct stream *stream, SSL *server);

/* Has unfinished handshakes verify with the CAs as they were read anew. `stream` may be NULL. */
void tls_replace_trust(struct stream *stream, struct ca_trust *trust);

enum io tls_handshake(struct stream *stream);

/* What ALPN settled on, or "". */
void tls_protocol(const struct stream *stream, char out[TLS_PROTOCOL_SIZE]);

enum tls_failure {
    TLS_FINE, /* no TLS error, though the socket may have failed */
    TLS_BAD_CERTIFICATE,
    TLS_BROKEN,
};

enum tls_failure tls_failure(const struct stream *stream);

/* Why the stream broke, whether it speaks TLS or not. */
const char *tls_describe_failure(const struct stream *stream);

/* If `from` ended without close_notify, `to` sends none, so its peer can detect the truncation. */
void tls_pass_on_end(const struct stream *from, struct stream *to);
