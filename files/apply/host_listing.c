#include "files/apply/host_listing.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "files/apply/fingerprint.h"
#include "files/git/path.h"

#include <errno.h>
#include <string.h>

enum fact {
    FACT_NAME,
    FACT_INODE,
    FACT_MODE,
    FACT_CONTENT,
};

enum {
    MOST_TICK_WAIT_MS = 50,
    COARSEST_TIME_SECONDS = 2,
};

struct header {
    struct timespec started;
    uint64_t count;
};

struct walk {
    struct host_listing listing;
    struct fingerprint_source source;
    char path[2 * PATH_MAX];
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

static bool add_fact(struct walk *walk, enum fact kind, uint64_t value)
{
    struct host_listing *listing = &walk->listing;
    uint64_t *facts = array_grow(listing->facts, listing->count, sizeof *facts);
    if (!facts)
        return false;
    listing->facts = facts;
    facts[listing->count++] = fact_of(span_of(walk->path), kind, value);
    return true;
}

static bool add_file(struct walk *walk, const char *name)
{
    if (strcmp(name, "index") != 0 || git_path_of(walk->path).role != GIT_ROLE_INDEX)
        return true;
    struct fingerprint content = fingerprint_of(&walk->source, walk->path);
    return !content.text[0] || add_fact(walk, FACT_CONTENT, number_of(content));
}

/* A folder that is left out has no inode in the listing, so no file in it counts as unchanged. */
static bool add_folder(struct walk *walk, int parent, const char *name)
{
    size_t length = strlen(walk->path);
    if (length >= PATH_MAX)
        return true;
    struct stat status;
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    if (!folder)
        return errno == EACCES || errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    if (fstat(dirfd(folder), &status) < 0 || !add_fact(walk, FACT_INODE, status.st_ino) ||
        !add_fact(walk, FACT_MODE, status.st_mode))
        return false;
    for (struct folder_entry entry; folder_next(folder, &entry); walk->path[length] = '\0') {
        walk->path[length] = '/';
        memcpy(walk->path + length + !!length, entry.name, strlen(entry.name) + 1);
        if (!add_fact(walk, FACT_NAME, 0) ||
            !(entry.type == DT_DIR ? add_folder(walk, dirfd(folder), entry.name)
                                   : add_file(walk, entry.name)))
            return false;
    }
    return true;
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

bool host_listing_write(int fd, const char *host)
{
    AUTO_CLOSE int top = open(host, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct walk walk = {.source.folder = top};
    struct header header = {0};
    bool written = top >= 0 && await_tick(fd, &header.started) && add_folder(&walk, top, ".");
    if (written && walk.listing.facts) {
        header.count = walk.listing.count;
        qsort(walk.listing.facts, header.count, sizeof(uint64_t), compare_facts);
        written = fd_write_all(fd, &header, sizeof header) &&
                  fd_write_all(fd, walk.listing.facts, header.count * sizeof(uint64_t));
    }
    host_listing_clear(&walk.listing);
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
