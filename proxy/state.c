#include "proxy/state.h"

SSL_CTX *proxy_trust_context(struct proxy *proxy)
{
    return proxy->trust.is_read || ca_trust_read(&proxy->trust, &proxy->settings.policy->ca_files,
                                                 &(struct error){0})
               ? ca_trust_context(&proxy->trust)
               : NULL;
}
