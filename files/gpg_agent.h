/*
 * --gpg-agent. The jail gets a GnuPG home of its own in the place of the user's, with copies of the
 * public keys and settings. Its agent is the host's, by the restricted socket that GnuPG offers for
 * forwarding: that signs and decrypts, but neither exports nor changes a key.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

/* Once the credentials are hidden. */
MUST_USE bool gpg_agent_grant(struct file_plan *files, const struct file_inputs *inputs,
                              const struct given_paths *given, struct error *err);
