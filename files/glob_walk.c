#include "files/glob_walk.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

struct pattern {
    enum option_id option;
    const char *value;    /* as it was given */
    struct strings parts; /* from the root; the first `literal_count` are plain names */
    size_t literal_count;
};

/* For each pattern, bit N says that its part N comes next; the bit after the last, a match. */
typedef uint64_t positions;

static bool is_any_depth(const struct pattern *pattern, size_t part)
{
    return part >= pattern->literal_count && part < pattern->parts.count &&
           !strcmp(pattern->parts.items[part], "**");
}

static positions advance(const struct pattern *pattern, positions from, const char *name)
{
    positions to = 0;
    for (size_t part = 0; part < pattern->parts.count; part++) {
        const char *wanted = pattern->parts.items[part];
        if (is_any_depth(pattern, part))
            to |= ((from | to) >> part & 1) * 3 << part;
        else if (from >> part & 1 && (part < pattern->literal_count ? !strcmp(wanted, name)
                                                                    : !fnmatch(wanted, name, 0)))
            to |= (positions)2 << part;
    }
    return to;
}

static void note_device_match(struct given_paths *found, const char *value)
{
    for (size_t i = found->unmatched_devices.count; i-- > 0;)
        if (!strcmp(found->unmatched_devices.items[i], value))
            strings_remove(&found->unmatched_devices, i);
}

static bool walk_folder(struct glob_walk *walk, int parent, const char *name,
                        const positions *active);

static bool visit(struct glob_walk *walk, int folder, struct folder_entry entry,
                  const positions *active, positions *next)
{
    bool matters = false;
    for (size_t i = 0; i < walk->count; i++)
        matters |=
            (next[i] = active[i] ? advance(&walk->patterns[i], active[i], entry.name) : 0) != 0;
    size_t length = strlen(walk->path);
    if (!matters)
        return true;
    if (!path_append(walk->path, entry.name))
        return fail_errno(walk->err, "cannot search %s", walk->path);
    bool goes_on = false;
    for (size_t i = 0; i < walk->count; i++) {
        const struct pattern *pattern = &walk->patterns[i];
        bool matches = next[i] >> pattern->parts.count;
        if (matches && !strings_add(&walk->found->of[pattern->option], walk->path))
            return fail_memory(walk->err);
        if (matches && pattern->option == OPTION_DEVICE)
            note_device_match(walk->found, pattern->value);
        next[i] = matches ? 0 : next[i]; /* a folder that matches stands for all in it */
        goes_on |= next[i] != 0;
    }
    bool walked = !goes_on || entry.type != DT_DIR || walk_folder(walk, folder, entry.name, next);
    walk->path[length] = '\0';
    return walked;
}

/* Before its first wildcard, a pattern is at exactly one position. */
static bool needs_plain_name(const struct pattern *pattern, positions active)
{
    return active && (size_t)__builtin_ctzll(active) < pattern->literal_count;
}

/*
 * Plain names need no listing. Where wildcards cannot have one, a restriction takes the whole
 * folder, since the workload could make its own folder readable again.
 */
static bool walk_unlisted(struct glob_walk *walk, int parent, const char *name,
                          const positions *active, positions *next)
{
    AUTO_CLOSE int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_STRINGS struct strings visited = {0};
    for (size_t i = 0; i < walk->count; i++) {
        enum option_id option = walk->patterns[i].option;
        bool is_plain = needs_plain_name(&walk->patterns[i], active[i]);
        const char *literal =
            is_plain ? walk->patterns[i].parts.items[__builtin_ctzll(active[i])] : "";
        bool restricts =
            active[i] && !is_plain &&
            (option == OPTION_HIDE || option == OPTION_PROTECT || option == OPTION_HOLD);
        if (restricts && !strings_add(&walk->found->of[option], walk->path))
            return fail_memory(walk->err);
        if (!is_plain || strings_contain(&visited, literal))
            continue;
        if (folder < 0 || !strings_add(&visited, literal))
            return fail_errno(walk->err, "cannot search %s", walk->path);
        if (!visit(walk, folder, (struct folder_entry){literal, DT_DIR}, active, next))
            return false;
    }
    return true;
}

static bool walk_entries(struct glob_walk *walk, int parent, const char *name,
                         const positions *active, positions *next)
{
    bool needs_listing = false;
    for (size_t i = 0; i < walk->count; i++)
        needs_listing |= active[i] && !needs_plain_name(&walk->patterns[i], active[i]);
    AUTO_FOLDER DIR *folder = needs_listing ? folder_open(parent, name) : NULL;
    if (!needs_listing || (!folder && errno == EACCES))
        return walk_unlisted(walk, parent, name, active, next);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ||
               fail_errno(walk->err, "cannot search %s", walk->path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!visit(walk, dirfd(folder), entry, active, next))
            return false;
    return true;
}

static bool walk_folder(struct glob_walk *walk, int parent, const char *name,
                        const positions *active)
{
    positions *next = calloc(walk->count, sizeof *next);
    bool walked = next ? walk_entries(walk, parent, name, active, next) : fail_memory(walk->err);
    free(next);
    return walked;
}

static bool add_parts(struct strings *parts, const char *path)
{
    struct span word;
    for (struct span rest = span_of(path); span_next_word(&rest, "/", &word);)
        if (!span_equals(word, ".") && !strings_adopt(parts, strndup(word.data, word.length)))
            return false;
    return true;
}

bool glob_walk_add(struct glob_walk *walk, enum option_id option, const char *value,
                   const char *base, const char *glob)
{
    char real[PATH_MAX];
    bool exists = path_resolve(base, real, NULL);
    if (!exists && errno != ENOENT)
        return fail_errno(walk->err, "cannot search %s", base);
    struct strings *globs = &walk->found->globs[option];
    if (!strings_add(globs, real) || !strings_add(globs, glob))
        return fail_memory(walk->err);
    if (!exists)
        return true;
    struct pattern *patterns = array_grow(walk->patterns, walk->count, sizeof *patterns);
    if (!patterns)
        return fail_memory(walk->err);
    walk->patterns = patterns;
    struct pattern *pattern = &patterns[walk->count++];
    *pattern = (struct pattern){.option = option, .value = value};
    bool added = add_parts(&pattern->parts, real);
    pattern->literal_count = pattern->parts.count;
    if (!added || !add_parts(&pattern->parts, glob))
        return fail_memory(walk->err);
    if (pattern->parts.count >= 8 * sizeof(positions) || strings_contain(&pattern->parts, ".."))
        return fail(walk->err, "the pattern %s is too deep, or has '..' after a wildcard", glob);
    return true;
}

static bool walk_from_root(struct glob_walk *walk)
{
    positions *start = calloc(walk->count, sizeof *start);
    if (!start)
        return fail_memory(walk->err);
    for (size_t i = 0; i < walk->count; i++)
        start[i] = is_any_depth(&walk->patterns[i], 0) ? 3 : 1;
    bool walked = walk_folder(walk, AT_FDCWD, "/", start);
    free(start);
    return walked;
}

bool glob_walk_finish(struct glob_walk *walk, bool is_wanted)
{
    bool walked = is_wanted && (!walk->count || walk_from_root(walk));
    for (size_t i = 0; i < walk->count; i++)
        strings_clear(&walk->patterns[i].parts);
    free(walk->patterns);
    return walked;
}

bool glob_walk_match(const struct strings *globs, struct strings *matches, struct error *err)
{
    struct given_paths paths = {0};
    struct glob_walk walk = {.found = &paths, .path = "/", .err = err};
    bool matched = true;
    for (size_t i = 0; matched && i + 1 < globs->count; i += 2)
        matched = glob_walk_add(&walk, OPTION_HIDE, globs->items[i + 1], globs->items[i],
                                globs->items[i + 1]);
    matched = glob_walk_finish(&walk, matched);
    const struct strings *found = &paths.of[OPTION_HIDE];
    for (size_t i = 0; matched && i < found->count; i++)
        matched = strings_add(matches, found->items[i]) || fail_memory(err);
    strings_clear(&paths.of[OPTION_HIDE]);
    strings_clear(&paths.globs[OPTION_HIDE]);
    return matched;
}
