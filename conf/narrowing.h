/*
 * What one command may do, beyond the limits of its jail: both must allow a thing. In JSON it is an
 * object with the options of `exec`, spelt with _ for -. A list that is present but empty allows
 * nothing. `keeps_home` leaves all that does not reach the host writable, as in a run.
 */
#pragma once

#include "base/list.h"
#include "conf/config.h"

#include <jansson.h>

enum {
    NARROWING_MOST_PATHS = 1000,
};

/* A zeroed one narrows nothing. */
struct narrowing {
    struct config config;
    bool lists[OPTION_COUNT]; /* nothing but the option's values is allowed, if it allows */
    bool keeps_home;
    /* In pairs of a folder and a glob below it: the jail has files that its caller does not see. */
    struct strings hide_globs, protect_globs;
};

/* Clear it also after a failure. */
MUST_USE bool narrowing_read(struct narrowing *narrowing, json_t *object, struct error *err);

/* NULL on failure, as for a path that is not UTF-8. */
MUST_USE json_t *narrowing_write(const struct narrowing *narrowing, struct error *err);

/* Takes the options of `exec` or of a delegated `run` from `given`. */
MUST_USE bool narrowing_take_options(struct narrowing *narrowing, const struct config *given,
                                     struct error *err);

bool narrowing_has_option(enum option_id id);
bool narrowing_is_empty(const struct narrowing *narrowing);

void narrowing_clear(struct narrowing *narrowing);
#define AUTO_NARROWING __attribute__((cleanup(narrowing_clear)))
