/* Finds the files in writable trees that a program outside the jail would run or obey. */
#pragma once

#include "files/protection.h"

/* Protects the well-known names that exist in `tree` and `depth` levels of folders below. */
void protection_search(struct protection *protection, const char *tree, unsigned depth);

/* Protects the well-known names directly in `folder`; with `absent_too`, also against creation.
 * That needs protection_search first, for the names that match a glob. */
void protection_add_top(struct protection *protection, const char *folder, bool absent_too);
