#include "ca/trust.h"

#include <openssl/err.h>
#include <string.h>

const char *trust_take_error(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "unknown error";
}

SSL_CTX *trust_new_client_context(const char *extra, struct error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        SSL_CTX_set_default_verify_paths(context) != 1) {
        error_set(err, "cannot set up TLS: %s", trust_take_error());
    } else if (extra && SSL_CTX_load_verify_file(context, extra) != 1) {
        error_set(err, "cannot read certificates from %s: %s", extra, trust_take_error());
    } else {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
        return context;
    }
    SSL_CTX_free(context);
    return NULL;
}
