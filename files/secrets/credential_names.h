/*
 * What every level hides, relative to the home folder. Each list ends in NULL, and a name at the
 * top of the home may be a glob. docs/secrets.md publishes both, and a test compares them.
 */
#pragma once

extern const char *const credential_names[];

/* Programs expect to write these files, so the jail gets an empty one that it can write. */
extern const char *const history_names[];
