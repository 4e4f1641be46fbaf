/* Changes the run's CA in a certificate database of NSS, without NSS, which takes 15 ms for it. */
#pragma once

#include "base/text.h"

/* Both come from ca/run_ca.h and have one length. False if this database does not allow it. */
MUST_USE bool nss_anchor_replace(char *database, size_t length, struct span old,
                                 struct span anchor);
