/* The one table of names that programs outside the jail run or obey. git/layout.h adds git's. */
#pragma once

#include "base/compiler.h"

enum protection_class {
    CLASS_LOCKED,    /* the jail cannot change it */
    CLASS_HELD,      /* the jail changes a copy of its own */
    CLASS_OF_FOLDER, /* held if it lies in a held folder, and otherwise locked */
    CLASS_COUNT,
};

struct protected_name {
    const char *name; /* in lower case; may have a `*` */
    enum protection_class class;
    const char *tool;
    const char *folder;  /* it counts only in a folder of this name; or NULL */
    bool is_not_in_home; /* there, the tool keeps its own state under that name */
};

/* Ends in a NULL name. Rows of one folder are together. */
extern const struct protected_name protected_names[];

/* In these, `folder` and `path` are absolute, and `home` may be empty. */
bool protected_name_applies(const struct protected_name *row, const char *folder, const char *home);
const struct protected_name *protected_name_find(const char *folder, const char *name,
                                                 const char *home);
const struct protected_name *protected_name_at(const char *path, const char *home);

/* Whether a row has that name for its folder. */
bool protected_name_is_folder(const char *name);

/* Whether the name counts only because of the folder that it is in. */
bool protected_name_needs_folder(const char *folder, const char *name);
