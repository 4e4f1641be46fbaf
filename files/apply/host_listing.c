#include "files/apply/host_listing.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "files/apply/fingerprint.h"
#include "files/folder_cache/cache.h"
#include "files/git/path.h"

#include <errno.h>
#include <string.h>

/* The folder cache keeps facts, so its format changes with them. */
enum fact {
    FACT_NAME,
    FACT_INODE,
    FACT_MODE,
    FACT_CONTENT,
};

enum {
    MOST_FACT_BYTES = INT32_MAX,
    MOST_TICK_WAIT_MS = 50,
    COARSEST_TIME_SECONDS = 2,
};

struct header {
    struct timespec started;
    uint64_t count;
};

struct walk {
    struct buffer facts;
    struct folder_cache cache;
    struct fingerprint_source source;
    size_t top_length;
    char path[3 * PATH_MAX]; /* absolute */
};

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static uint64_t fact_of(struct span path, enum fact kind, uint64_t value)
{
    uint8_t numbers[2 * sizeof value];
    memcpy(numbers, (const uint64_t[]){kind, value}, sizeof numbers);
    return mix(mix(0xcbf29ce484222325U, path.data, path.length), numbers, sizeof numbers);
}

static uint64_t number_of(struct fingerprint content)
{
    return mix(0, content.text, strlen(content.text));
}

static int compare_facts(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static const char *relative_path(const struct walk *walk)
{
    const char *rest = walk->path + walk->top_length;
    return rest + (rest[0] == '/');
}

static void add_fact(struct buffer *facts, const struct walk *walk, enum fact kind, uint64_t value)
{
    uint64_t fact = fact_of(span_of(relative_path(walk)), kind, value);
    buffer_add(facts, &fact, sizeof fact);
}

static void add_index(struct buffer *facts, struct walk *walk)
{
    struct fingerprint content = fingerprint_of(&walk->source, relative_path(walk));
    if (content.text[0])
        add_fact(facts, walk, FACT_CONTENT, number_of(content));
}

/* A folder that is left out has no inode in the listing, so no file in it counts as unchanged. */
static bool add_folder(struct walk *walk, int parent, const char *name)
{
    if (strlen(relative_path(walk)) >= PATH_MAX ||
        folder_cache_skip(&walk->cache, walk->path, &walk->facts))
        return true;
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    if (!folder && errno != EACCES && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        return false;
    AUTO_BUFFER struct buffer own = {.limit = MOST_FACT_BYTES};
    struct folder_visit visit = folder_cache_enter(&walk->cache, folder, walk->path);
    visit.notes = &own;
    if (folder) {
        struct stat status;
        if (fstat(dirfd(folder), &status) < 0)
            return false;
        add_fact(&own, walk, FACT_INODE, status.st_ino);
        add_fact(&own, walk, FACT_MODE, status.st_mode);
    }
    size_t length = strlen(walk->path);
    for (struct folder_entry entry; folder_cache_next(&visit, &entry) && folder;
         walk->path[length] = '\0') {
        walk->path[length] = '/';
        memcpy(walk->path + length + 1, entry.name, strlen(entry.name) + 1);
        add_fact(&own, walk, FACT_NAME, 0);
        if (entry.type == DT_DIR && !add_folder(walk, dirfd(folder), entry.name))
            return false;
        if (entry.type != DT_DIR && !strcmp(entry.name, "index") &&
            git_path_of(relative_path(walk)).role == GIT_ROLE_INDEX) {
            visit.is_plain = false;
            add_index(&own, walk);
        }
    }
    buffer_add_span(&walk->facts, buffer_span(&own));
    errno = ENOMEM;
    return !own.failed && !walk->facts.failed;
}

/* By one byte at a time, since qsort would take longer than all the rest. */
static bool sort_facts(uint64_t *facts, size_t count)
{
    uint64_t *spare = malloc(count * sizeof *facts);
    for (unsigned byte = 0; spare && byte < sizeof *facts; byte++) {
        const uint64_t *from = byte % 2 ? spare : facts;
        uint64_t *to = byte % 2 ? facts : spare;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i] >> 8 * byte) + 1]++;
        for (size_t value = 1; value < COUNT_OF(starts); value++)
            starts[value] += starts[value - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i] >> 8 * byte)]++] = from[i];
    }
    bool is_sorted = spare;
    free(spare);
    return is_sorted;
}

/* File times advance in ticks. After the next one, all that happened before has an earlier time. */
static bool await_tick(int fd, struct timespec *now)
{
    struct stat first;
    if (futimens(fd, NULL) < 0 || fstat(fd, &first) < 0)
        return false;
    for (int waited = 0;; waited++) {
        struct stat status;
        if (futimens(fd, NULL) < 0 || fstat(fd, &status) < 0)
            return false;
        *now = status.st_ctim;
        if (time_is_before(first.st_ctim, *now) || waited == MOST_TICK_WAIT_MS)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static bool add_tree(struct walk *walk, const struct project *project)
{
    text_format(walk->path, sizeof walk->path, "%s", project->workspace);
    walk->top_length = strlen(walk->path);
    folder_cache_open(&walk->cache, project->folder,
                      (struct folder_search){project->workspace, "overlay", .lists_links = false});
    bool is_added = add_folder(walk, walk->source.folder, ".");
    int cause = is_added ? ENOMEM : errno;
    folder_cache_close(&walk->cache, is_added);
    errno = cause;
    return is_added && !walk->facts.failed;
}

bool host_listing_write(int fd, const struct project *project)
{
    AUTO_CLOSE int top = open(project->workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct walk walk = {.facts.limit = MOST_FACT_BYTES, .source.folder = top};
    struct header header = {0};
    bool written = top >= 0 && await_tick(fd, &header.started) && add_tree(&walk, project);
    header.count = buffer_length(&walk.facts) / sizeof(uint64_t);
    if (written && header.count) {
        uint64_t *facts = (void *)buffer_bytes(&walk.facts);
        written = sort_facts(facts, header.count) && fd_write_all(fd, &header, sizeof header) &&
                  fd_write_all(fd, facts, header.count * sizeof *facts);
    }
    buffer_clear(&walk.facts);
    fingerprint_source_clear(&walk.source);
    return written;
}

bool host_listing_read(struct host_listing *listing, int dir, const char *name)
{
    *listing = (struct host_listing){0};
    AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
    struct header header;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT;
    if ((size_t)status.st_size <= sizeof header)
        return true;
    size_t bytes = (size_t)status.st_size - sizeof header;
    if (!(listing->facts = malloc(bytes)) || !fd_read_exactly(fd, &header, sizeof header) ||
        !fd_read_exactly(fd, listing->facts, bytes))
        return false;
    if (header.count == bytes / sizeof(uint64_t)) {
        listing->started = header.started;
        listing->count = header.count;
    }
    return true;
}

static bool has_fact(const struct host_listing *listing, struct span path, enum fact kind,
                     uint64_t value)
{
    uint64_t fact = fact_of(path, kind, value);
    return listing->count &&
           bsearch(&fact, listing->facts, listing->count, sizeof fact, compare_facts);
}

bool host_listing_had_name(const struct host_listing *listing, const char *path)
{
    return has_fact(listing, span_of(path), FACT_NAME, 0);
}

bool host_listing_had_folder(const struct host_listing *listing, struct span path, ino_t inode)
{
    return has_fact(listing, path, FACT_INODE, inode);
}

bool host_listing_had_mode(const struct host_listing *listing, const char *folder, mode_t mode)
{
    return has_fact(listing, span_of(folder), FACT_MODE, mode);
}

bool host_listing_had_content(const struct host_listing *listing, const char *path,
                              struct fingerprint content)
{
    return has_fact(listing, span_of(path), FACT_CONTENT, number_of(content));
}

bool host_listing_is_later(const struct host_listing *listing, struct timespec time)
{
    /* Some file systems round times down to whole seconds. */
    if (!time.tv_nsec)
        time.tv_sec += COARSEST_TIME_SECONDS;
    return time_is_before(time, listing->started);
}

void host_listing_clear(struct host_listing *listing)
{
    free(listing->facts);
    *listing = (struct host_listing){0};
}
