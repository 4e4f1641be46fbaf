/* The `ceiling` object of the administrator's file. Its keys are those of the option table. */
#pragma once

#include "conf/json_option.h"

/* Fills in admin->ceiling, and admin->bounds for each key that it has. */
MUST_USE bool ceiling_keys_load(struct admin_policy *admin, struct json_place place,
                                json_t *ceiling);
