#include "files/path_glob.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Bit N says that the glob's part N comes next. `end` gets the bit after the last part's. */
static uint64_t advance(const char *glob, uint64_t from, const char *name, uint64_t *end)
{
    uint64_t to = 0;
    struct span part;
    *end = 1;
    for (struct span rest = span_of(glob); span_next_word(&rest, "/", &part);) {
        char wanted[PATH_MAX];
        if (span_equals(part, "."))
            continue;
        if (span_equals(part, "**"))
            to |= ((from | to) & *end) * 3;
        else if (name && from & *end &&
                 text_format(wanted, sizeof wanted, "%.*s", (int)part.length, part.data) &&
                 !fnmatch(wanted, name, 0))
            to |= *end << 1;
        *end <<= 1;
    }
    return to;
}

size_t path_glob_match(const char *folder, const char *glob, const char *path)
{
    if (!path_is_within(path, folder))
        return 0;
    uint64_t end;
    uint64_t active = 1 | advance(glob, 1, NULL, &end);
    size_t length = strlen(folder);
    struct span rest = span_from(span_of(path), length);
    for (struct span word; !(active & end) && active && span_next_word(&rest, "/", &word);) {
        char name[NAME_MAX + 1];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        active = advance(glob, active, name, &end);
        length = (size_t)(word.data - path) + word.length;
    }
    return active & end ? length : 0;
}
