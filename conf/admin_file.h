/* Reads the administrator's file, provided that only root can have written it. */
#pragma once

#include "conf/config.h"

/* Leaves `content` empty if there is no such file. Any other doubt is a failure. */
MUST_USE bool admin_file_read(bool *exists, struct buffer *content, struct error *err);

/* Whether the file belongs to root, also as seen from a user namespace that does not map root. */
bool admin_file_is_roots(const char *path);
