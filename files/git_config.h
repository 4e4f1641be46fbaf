/* Git's configuration files, line by line, as pure functions of bytes. */
#pragma once

#include "base/buffer.h"

#include <limits.h>

struct git_setting {
    struct span line;
    char section[64]; /* in lower case and without the subsection, as is the key */
    char key[64];     /* empty on a line that sets nothing */
    char value[PATH_MAX];
    bool is_plain; /* git cannot read this line, or its section's header, in any other way */
};

/* Start with a zeroed setting, and keep it between calls. */
bool git_config_next(struct span *rest, struct git_setting *setting);

/*
 * Copies only the lines that are known to run no program. Returns how many it left out, and
 * lists their keys in `dropped`.
 */
size_t git_config_keep_harmless(struct span config, struct buffer *out, char *dropped, size_t size);
