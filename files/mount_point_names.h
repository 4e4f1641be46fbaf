/*
 * An agent's own sandbox guards absent start-up files by mounting over them, and so first creates
 * them, empty. It cannot start where that is refused. With --allow-namespaces those names are held
 * instead of locked, which keeps them off the host just as well.
 */
#pragma once

#include "files/protection.h"

MUST_USE bool mount_point_names_hold(struct protection *protection, struct error *err);
