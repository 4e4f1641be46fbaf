/* What one connection has learnt about a parent proxy, so that the next need not find it out. */
#pragma once

#include "base/map.h"
#include "conf/host.h"

/* In the order in which they are tried once a parent has asked for a login. */
enum login {
    LOGIN_KERBEROS,
    LOGIN_NTLM,
    LOGIN_NTLM_AS_NEGOTIATE,
    LOGIN_BASIC, /* or none, if the URL has none */
    LOGIN_COUNT,
};

struct parent_memory {
    enum login login;
    unsigned usable_logins; /* a bit for each, from its last 407 */
    bool has_answered;      /* a request of plain HTTP */
    uint64_t down_until;
};

/* A zeroed one knows nothing. */
struct parent_memories {
    struct map by_endpoint;
    struct parent_memory spare;
};

/* Valid until the next call. If there is no room for one more, it is one that will be forgotten. */
struct parent_memory *parent_memory_of(struct parent_memories *all, const struct endpoint *parent);

void parent_memories_clear(struct parent_memories *all);
