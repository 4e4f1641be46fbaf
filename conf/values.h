/*
 * The syntax of option values. The value_check_ functions validate on loading, so the readers
 * beside them meet only valid text later.
 */
#pragma once

#include "conf/host.h"

bool value_check_rule(struct span value, struct error *err);
bool value_check_private_rule(struct span value, struct error *err);
bool value_check_path(struct span value, struct error *err);
bool value_check_denial_kinds(struct span value, struct error *err);

bool value_check_parent(struct span value, struct error *err);
bool value_check_token(struct span value, struct error *err);

struct port_pair {
    uint16_t host, jail;
};

/* N, or for a pair N[:JAILPORT]; value_port_pair reads both. */
bool value_check_port(struct span value, struct error *err);
bool value_check_port_pair(struct span value, struct error *err);
struct port_pair value_port_pair(const char *value);

/* [ADDRESS:]PORT. The address defaults to loopback, and port 0 means any free one. */
bool value_check_listen(struct span value, struct error *err);
struct endpoint value_listen_address(const char *value);

bool value_check_seconds(struct span value, struct error *err);
uint64_t value_milliseconds(const char *seconds);

/* Whether a list separated by commas holds `word`. */
bool value_lists(const char *list, const char *word);
