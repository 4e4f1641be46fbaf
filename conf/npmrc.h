/* The logins in the user's own .npmrc. A project's file never counts: a jail can write that. */
#pragma once

#include "base/buffer.h"
#include "conf/project.h"

struct npmrc_login {
    struct span key;      /* such as //registry.example/:_authToken */
    struct span host;     /* with its port, if it has one */
    struct span value;    /* without quotes */
    struct span variable; /* not empty if the value is ${VARIABLE} */
    bool is_base64;       /* npm decodes it before use */
};

/* Where npm would look for it. `path` holds PATH_MAX bytes. */
bool npmrc_locate(const struct project *project, char *path);

/* False if the project has a say in what `path` holds. It resolves to `real`. */
bool npmrc_counts(const struct project *project, const char *path, const char *real);

/* `content` stays empty if there is no such file. */
MUST_USE bool npmrc_read(const struct project *project, struct buffer *content, struct error *err);

bool npmrc_next_login(struct span *rest, struct npmrc_login *login);

/* A secret from there has its key as its name, and no variable. */
static inline bool npmrc_is_key(const char *secret_name)
{
    return text_starts_with(secret_name, "//");
}
