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

bool value_check_request_rule(struct span value, struct error *err);
bool value_check_stripped_field(struct span value, struct error *err);

/* A shorter value would turn up in answers by chance, and its stand-in could be guessed. */
enum {
    SECRET_LEAST_BYTES = 8
};

bool value_check_secret(struct span value, struct error *err);        /* VAR=RULES */
bool value_check_secret_source(struct span value, struct error *err); /* VAR=TEXT */

bool value_check_parent(struct span value, struct error *err);
bool value_check_pac(struct span value, struct error *err);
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

bool value_check_name(struct span value, struct error *err);
bool value_check_group(struct span value, struct error *err); /* "NAME RULE" */
bool value_check_level(struct span value, struct error *err);
bool value_check_environment(struct span value, struct error *err);
bool value_check_tools(struct span value, struct error *err);
bool value_check_fallback(struct span value, struct error *err);
bool value_check_backend(struct span value, struct error *err);
bool value_check_image(struct span value, struct error *err);
bool value_check_os(struct span value, struct error *err);
bool value_check_method(struct span value, struct error *err);
bool value_check_record(struct span value, struct error *err);
bool value_check_kind(struct span value, struct error *err);
bool value_check_variable(struct span value, struct error *err);
bool value_check_assignment(struct span value, struct error *err);

/* The readers of numbers return 0 for NULL, an option that was not given. */
bool value_check_decimal(struct span value, struct error *err);
uint64_t value_thousandths(const char *decimal);

bool value_check_count(struct span value, struct error *err);
bool value_check_depth(struct span value, struct error *err);
bool value_check_kept_files(struct span value, struct error *err);
unsigned value_number(const char *number);

/* Bytes, with K, M, G or T for powers of 1024, and optionally B or iB after that. */
bool value_check_size(struct span value, struct error *err);
bool value_check_log_size(struct span value, struct error *err);
uint64_t value_bytes(const char *size);

/* Whether a list separated by commas holds `word`. */
bool value_lists(const char *list, const char *word);
