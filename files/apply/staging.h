/*
 * Copies of a layer's files that wait on the host, complete and on disk, for one rename each. A
 * copy waits in the nearest folder above its path that exists, and so inherits what that hands
 * down. Failure leaves errno set.
 */
#pragma once

#include "files/apply/changes.h"

/* `depth` is for staging_put: the length of the path of that folder. */
MUST_USE bool staging_copy(const struct changes *changes, size_t index, size_t *depth);

/* After the last copy, and before the first is put. */
MUST_USE bool staging_sync_copies(const struct changes *changes);

/* Opens the copy of an added folder, to be filled before it is put. */
MUST_USE int staging_open_folder(const struct changes *changes, size_t index, size_t depth);

/* Makes the change, whose own folder is open as `dir`. A deletion needs no copy. */
MUST_USE bool staging_put(const struct changes *changes, size_t index, size_t depth, int dir);

/* After the last is put, and before the layer is dropped. */
MUST_USE bool staging_sync_names(const struct changes *changes);

/* Removes the copies that were not put, also those of an apply that was killed. */
void staging_clear(const struct changes *changes);
