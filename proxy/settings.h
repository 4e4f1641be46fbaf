/* What a proxy is made with. */
#pragma once

#include "audit/audit.h"
#include "ca/authority.h"
#include "conf/policy.h"
#include "proxy/clients.h"
#include "proxy/inspect/secrets.h"
#include "proxy/pac/source.h"

/* The proxy takes a reference to the policy and copies the token. The rest must outlive it. */
struct proxy_settings {
    const struct policy *policy;
    struct authority *authority;   /* NULL if nothing is inspected */
    const struct secrets *secrets; /* or NULL */
    const struct pac_source *pac;  /* or NULL */
    const char *token;             /* NULL if clients need none */
    struct client_network clients;
    struct audit *audit;
};
