#include "ca/origin_sessions.h"

#include <openssl/ssl.h>
#include <string.h>

enum {
    MOST_SESSIONS = 64,
    LONGEST_LIFE_SECONDS = 3600,
    SECONDS_A_DAY = 24 * 3600,
};

/* When a verification holds. Resuming does not extend it, although it brings a new ticket. */
struct period {
    time_t start, end;
};

struct kept {
    char *peer;
    SSL_SESSION *session;
    struct period verified;
    uint64_t last_use;
};

/* Of a context. */
struct sessions {
    struct kept each[MOST_SESSIONS];
    uint64_t uses;
};

/* Of a connection. */
struct offer {
    struct period verified;
    char peer[];
};

static int sessions_index = -1, offer_index = -1;

static void forget(struct kept *kept)
{
    free(kept->peer);
    SSL_SESSION_free(kept->session);
    *kept = (struct kept){0};
}

static void free_sessions(void *context, void *data, CRYPTO_EX_DATA *all, int index, long number,
                          void *pointer)
{
    (void)context, (void)all, (void)index, (void)number, (void)pointer;
    struct sessions *sessions = data;
    for (size_t i = 0; sessions && i < MOST_SESSIONS; i++)
        forget(&sessions->each[i]);
    free(sessions);
}

static void free_offer(void *client, void *offer, CRYPTO_EX_DATA *all, int index, long number,
                       void *pointer)
{
    (void)client, (void)all, (void)index, (void)number, (void)pointer;
    free(offer);
}

static struct sessions *sessions_of(const SSL *client)
{
    return SSL_CTX_get_ex_data(SSL_get_SSL_CTX(client), sessions_index);
}

static struct kept *find(struct sessions *sessions, const char *peer)
{
    for (struct kept *kept = sessions->each; kept < sessions->each + MOST_SESSIONS; kept++)
        if (kept->peer && !strcmp(kept->peer, peer))
            return kept;
    return NULL;
}

static struct kept *least_recently_used(struct sessions *sessions)
{
    struct kept *oldest = sessions->each;
    for (struct kept *kept = oldest; kept < sessions->each + MOST_SESSIONS; kept++)
        oldest = kept->last_use < oldest->last_use ? kept : oldest;
    return oldest;
}

/* Empty if it cannot be told. */
static struct period period_of(const STACK_OF(X509) * chain)
{
    time_t now = time(NULL);
    time_t left = sk_X509_num(chain) > 0 ? LONGEST_LIFE_SECONDS : 0;
    for (int i = 0; i < sk_X509_num(chain); i++) {
        int days;
        int seconds;
        if (!ASN1_TIME_diff(&days, &seconds, NULL, X509_get0_notAfter(sk_X509_value(chain, i))))
            return (struct period){0};
        left = SMALLER(left, (time_t)days * SECONDS_A_DAY + seconds);
    }
    return (struct period){now, now + left};
}

/* Only copies are kept and offered, since OpenSSL spoils a session whose connection is cut off. */
static int keep(SSL *client, SSL_SESSION *session)
{
    struct offer *offer = SSL_get_ex_data(client, offer_index);
    if (!offer)
        return 0;
    struct sessions *sessions = sessions_of(client);
    struct kept *kept = find(sessions, offer->peer);
    kept = kept ? kept : least_recently_used(sessions);
    forget(kept);
    *kept = (struct kept){strdup(offer->peer), SSL_SESSION_dup(session),
                          SSL_session_reused(client) ? offer->verified
                                                     : period_of(SSL_get0_verified_chain(client)),
                          ++sessions->uses};
    if (!kept->peer || !kept->session)
        forget(kept);
    return 0;
}

static bool prepare_context(SSL_CTX *context)
{
    if (sessions_index < 0)
        sessions_index = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_sessions);
    if (offer_index < 0)
        offer_index = SSL_get_ex_new_index(0, NULL, NULL, NULL, free_offer);
    if (sessions_index < 0 || offer_index < 0)
        return false;
    if (SSL_CTX_get_ex_data(context, sessions_index))
        return true;
    struct sessions *sessions = calloc(1, sizeof *sessions);
    if (!sessions || !SSL_CTX_set_ex_data(context, sessions_index, sessions)) {
        free(sessions);
        return false;
    }
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL |
                                                SSL_SESS_CACHE_NO_AUTO_CLEAR);
    SSL_CTX_sess_set_new_cb(context, keep);
    return true;
}

bool origin_sessions_offer(SSL *client, const char *peer)
{
    size_t size = strlen(peer) + 1;
    struct offer *offer =
        prepare_context(SSL_get_SSL_CTX(client)) ? calloc(1, sizeof *offer + size) : NULL;
    if (!offer || !SSL_set_ex_data(client, offer_index, offer)) {
        free(offer);
        return false;
    }
    memcpy(offer->peer, peer, size);
    struct sessions *sessions = sessions_of(client);
    struct kept *kept = find(sessions, peer);
    time_t now = time(NULL);
    if (!kept || now < kept->verified.start || now >= kept->verified.end)
        return true;
    kept->last_use = ++sessions->uses;
    offer->verified = kept->verified;
    SSL_SESSION *copy = SSL_SESSION_dup(kept->session);
    bool is_set = copy && SSL_set_session(client, copy);
    SSL_SESSION_free(copy);
    return is_set;
}

void origin_sessions_forget(const SSL *client)
{
    const struct offer *offer = offer_index < 0 ? NULL : SSL_get_ex_data(client, offer_index);
    struct kept *kept = offer ? find(sessions_of(client), offer->peer) : NULL;
    if (kept)
        forget(kept);
}
