/* One run of a PAC script, from the proxy's side. That looks names up for it. */
#pragma once

#include "proxy/dial/resolver.h"
#include "proxy/pac/answer.h"
#include "proxy/state.h"

struct pac_question {
    struct endpoint target;
    bool is_plain_http;
    struct span script;
    struct ip own_address; /* the one that myIpAddress() should give, if it is known */
};

/* A zeroed one is not running. Must not move while it is. */
struct pac_evaluation {
    struct proxy *proxy;
    struct stream *stream; /* NULL unless it is running */
    struct lookup lookup;
    bool owes_addresses;
    unsigned lookups;
};

/* False, with errno set, if it could not be started. */
MUST_USE bool pac_evaluation_start(struct pac_evaluation *evaluation, struct proxy *proxy,
                                   const struct pac_question *question, struct waker waker);

/* True once `answer` is filled in. */
bool pac_evaluation_step(struct pac_evaluation *evaluation, struct pac_answer *answer);

void pac_evaluation_clear(struct pac_evaluation *evaluation);
