/*
 * Applies the policy to connections and requests; all stages decide and log through here. A check
 * that fails fills in a refusal, which the caller logs before it answers the client.
 */
#pragma once

#include "proxy/gate/log.h"

/* Reads HOST[:PORT] as a client sent it; see endpoint_parse for `default_port`. */
MUST_USE bool gate_parse_authority(struct span text, uint16_t default_port,
                                   struct endpoint *endpoint, struct refusal *refusal);

/* Reads a host without a port, as in SOCKS or TLS. */
MUST_USE bool gate_parse_host(struct span text, uint16_t port, struct endpoint *endpoint,
                              struct refusal *refusal);

/* Judges a destination and, if it may be reached, makes it the connection's target. */
MUST_USE bool gate_admit(struct connection *conn, const struct endpoint *target,
                         struct refusal *refusal);

/*
 * Judges a host that is named inside a tunnel; `what` says where, as in "TLS server name". An
 * address from the jail's own name server becomes the name that it stands for.
 */
MUST_USE bool gate_admit_inner(struct connection *conn, struct host *host, const char *what,
                               struct refusal *refusal);

/* Whether this connection is inspected, or would be for that host. */
bool gate_inspects(const struct connection *conn, const struct host *host);

/* Judges whether the host may get traffic that the request filter cannot read. */
MUST_USE bool gate_admit_opaque(const struct connection *conn, const struct host *host,
                                struct refusal *refusal);

MUST_USE bool gate_admit_request(struct connection *conn, const struct endpoint *site,
                                 struct request_facts facts, struct request_record *request,
                                 struct refusal *refusal);

/* Whether some secret is for the target, or for a host that was named in the tunnel. */
bool gate_reaches_secrets_host(const struct connection *conn);

/* Judges an open or dialling connection again, after the policy has changed. */
MUST_USE bool gate_still_admits(struct connection *conn, struct refusal *refusal);

/* The refusal of a target that no rule allows. */
void gate_refuse_unlisted(const struct connection *conn, const char *why, struct refusal *refusal);

/* For a target that `stays_in_jail` and has no server there: the client may have meant the host. */
void gate_refuse_hosts_loopback(struct connection *conn, struct refusal *refusal);

/* Keeps those addresses of the target that may be dialled. Fails if none may. */
MUST_USE bool gate_admit_addresses(struct connection *conn, struct ip *addresses, size_t *count,
                                   struct refusal *refusal);

/* Judges a name that was looked up: may any port of it be reached? Logs a refusal itself. */
MUST_USE bool gate_admit_name(struct proxy *proxy, const struct name_asker *asker, struct span name,
                              struct host *host);
