/* Git's configuration files, line by line, as pure functions of bytes. */
#pragma once

#include "base/buffer.h"

#include <limits.h>

struct git_setting {
    struct span line, header;
    char section[64]; /* in lower case and without the subsection, as is the key */
    char key[64];     /* empty on a line that sets nothing */
    char value[PATH_MAX];
    bool is_plain; /* git cannot read this line, or its section's header, in any other way */
};

/* Start with a zeroed setting, and keep it between calls. */
bool git_config_next(struct span *rest, struct git_setting *setting);

/* It must look at `is_plain`. */
typedef bool git_setting_test(const struct git_setting *setting, const void *context);

/*
 * Copies the settings that pass the test, with comments and plain headers. Returns how many lines
 * it left out, and lists their keys in `dropped`.
 */
size_t git_config_filter(struct span config, git_setting_test *keeps, const void *context,
                         struct buffer *out, char *dropped, size_t size);
