/* Compares the records of a folder cache with the folders as they are now. It lists none. */
#pragma once

#include "files/folder_cache/records.h"

/*
 * Sets `is_unchanged` where a folder and all below it match their records, and lie on `device`.
 * `tree` is the open folder of `top`. After any failure the mark is left out.
 */
void folder_check_all(struct folder_record *top, int tree, dev_t device);
