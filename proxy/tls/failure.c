#include "proxy/tls/failure.h"

#include "proxy/tls/layer.h"

#include <string.h>

void tls_suggest_exemption(const struct connection *conn, struct refusal *refusal)
{
    if (conn->inspected_name &&
        !request_policy_covers(&conn->proxy->settings.policy->requests, &conn->target) &&
        !gate_reaches_secrets_host(conn))
        refusal_suggest(refusal, "--no-inspect");
}

void tls_explain_origin_failure(const struct connection *conn, struct refusal *refusal)
{
    const char *why = tls_describe_failure(conn->origin);
    enum tls_failure failure = tls_failure(conn->origin);
    if (failure == TLS_BAD_CERTIFICATE) {
        refusal_set(refusal, REFUSAL_BAD_CERTIFICATE, &conn->target,
                    "its certificate is not accepted: %s", why);
        if (strstr(why, "issuer") || strstr(why, "self-signed"))
            text_format(refusal->fix, sizeof refusal->fix, "--upstream-ca FILE-OF-THAT-ISSUER");
    } else if (failure == TLS_BROKEN) {
        refusal_set(refusal, REFUSAL_ORIGIN_TLS, &conn->target, "TLS with it failed: %s", why);
        tls_suggest_exemption(conn, refusal);
    } else {
        refusal_set(refusal, REFUSAL_BAD_RESPONSE, &conn->target, "no answer (%s)", why);
    }
}
