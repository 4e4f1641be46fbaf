/* The value of --upstream-pac: the URL of a PAC file, its path, or "none". */
#pragma once

#include "conf/host.h"

struct pac_url {
    bool is_https;
    struct endpoint server;
    char path[2048]; /* with the query */
};

MUST_USE bool pac_url_parse(struct span text, struct pac_url *url, struct error *err);

MUST_USE bool pac_setting_check(struct span value, struct error *err);

/* `value` may be NULL, here and below. */
bool pac_setting_is_on(const char *value);

/* Where in a value the path starts. NULL unless it names a file. */
const char *pac_setting_path(const char *value);
