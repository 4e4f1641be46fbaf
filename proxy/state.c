#include "proxy/state.h"

SSL_CTX *proxy_trust_context(struct proxy *proxy)
{
    return proxy->trust.is_read || ca_trust_read(&proxy->trust, &proxy->settings.policy->ca_files,
                                                 &(struct error){0})
               ? ca_trust_context(&proxy->trust)
               : NULL;
}

void proxy_flush_log(struct proxy *proxy)
{
    timer_stop(&proxy->log_due);
    audit_flush(proxy->settings.audit);
}

static void on_log_due(void *owner)
{
    proxy_flush_log(owner);
}

void proxy_flush_log_soon(struct proxy *proxy)
{
    if (!proxy->log_due.handle)
        timer_start(&proxy->log_due, proxy->loop, 0, (struct waker){on_log_due, proxy});
    if (proxy->log_due.expired)
        proxy_flush_log(proxy);
}
