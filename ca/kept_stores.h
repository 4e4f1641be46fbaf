/*
 * The trust stores of a project's last inspected run, since making them takes longer than a launch.
 * They lie in its state folder, which no jail can reach, and hold nothing secret.
 */
#pragma once

#include "ca/authority.h"
#include "ca/stores_image.h"

/* Sums up all that the stores depend on. False if a later change might go unnoticed. */
bool kept_stores_key(const struct store_sources *sources, const struct authority *authority,
                     uint8_t key[DIGEST_BYTES]);

/* Fills an empty image, with this CA in it. False if there is no sound one for that key. */
MUST_USE bool kept_stores_load(struct stores_image *image, const struct project *project,
                               const uint8_t key[DIGEST_BYTES], const struct authority *authority);

/* A failure only costs the next launch time. */
void kept_stores_save(const struct stores_image *image, const struct project *project);
