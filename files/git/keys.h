/*
 * Which git settings can be taken from a jail. Git gains keys that run programs with most releases,
 * so this lists the others, with the values that each may have.
 */
#pragma once

#include "base/compiler.h"

enum git_key_class {
    GIT_KEY_UNSAFE,   /* not known to be anything else */
    GIT_KEY_HARMLESS, /* runs no program and moves no path */

    /* These are harmless only if what the value leads to is, which the caller must judge. */
    GIT_KEY_WORK_TREE,    /* a path from the git folder; a checkout writes there */
    GIT_KEY_LOCAL_REMOTE, /* a path or file:// URL; a push runs the hooks there */
    GIT_KEY_REMOTE_NAME,  /* git takes it for such a path unless that remote has a URL */
};

/* `section` and `key` are in lower case. The subsection makes no difference. */
enum git_key_class git_key_classify(const char *section, const char *key, const char *value);
