#include "ca/kept_stores.h"

#include "base/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FILE_NAME "trust-stores"
#define FORMAT "1" /* raise it when the image or a store is made differently */

enum {
    LONGEST_LIFE_SECONDS = 24 * 3600, /* for what the key cannot see, such as an update of NSS */
    FINE_CLOCK_LAG_MS = 50,
    COARSE_CLOCK_LAG_MS = 2000,
};

/* Files get the time of a coarse clock, so a fresh one can change again and keep its time. */
static bool has_settled(struct timespec changed)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ms =
        1000 * ((int64_t)now.tv_sec - changed.tv_sec) + (now.tv_nsec - changed.tv_nsec) / 1000000;
    return age_ms > (changed.tv_nsec ? FINE_CLOCK_LAG_MS : COARSE_CLOCK_LAG_MS);
}

static void add_text(struct buffer *facts, const char *text)
{
    buffer_add(facts, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* No program can set the time of a change back. */
static void add_file(struct buffer *facts, const char *path)
{
    struct stat status = {0};
    if (path && stat(path, &status) == 0)
        facts->failed |= !S_ISREG(status.st_mode) || !has_settled(status.st_ctim);
    else
        facts->failed |= path && errno != ENOENT && errno != ENOTDIR;
    const uint64_t stamp[] = {(uint64_t)status.st_dev, status.st_ino, (uint64_t)status.st_size,
                              (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    add_text(facts, path);
    buffer_add(facts, stamp, sizeof stamp);
}

bool kept_stores_key(const struct store_sources *sources, const struct authority *authority,
                     uint8_t key[DIGEST_BYTES])
{
    AUTO_BUFFER struct buffer facts = {0};
    add_text(&facts, FORMAT);
    add_file(&facts, bundle_system_path());
    add_file(&facts, sources->java);
    add_text(&facts, sources->java_password);
    add_file(&facts, sources->nss);
    /* These two decide whether NSS is found. */
    add_file(&facts, "/etc/ld.so.cache");
    add_text(&facts, getenv("LD_LIBRARY_PATH"));
    if (!authority_is_for_run(authority))
        buffer_add_span(&facts, authority_anchor(authority));
    const struct span parts[] = {buffer_span(&facts), buffer_span(&sources->users.text)};
    digest_bytes(parts, COUNT_OF(parts), key);
    return !facts.failed;
}

/* The file is never changed once it is whole, and a private mapping leaves it so. */
static bool map(struct stores_image *image, const char *path)
{
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || status.st_size > MOST_IMAGE_BYTES ||
        time(NULL) - status.st_mtime > LONGEST_LIFE_SECONDS)
        return false;
    size_t length = (size_t)status.st_size;
    void *bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (bytes != MAP_FAILED)
        *image = (struct stores_image){.bytes = bytes, .length = length, .is_mapped = true};
    return image->is_mapped;
}

bool kept_stores_load(struct stores_image *image, const struct project *project,
                      const uint8_t key[DIGEST_BYTES], const struct authority *authority)
{
    char path[PATH_MAX];
    if (path_join(path, project->folder, FILE_NAME) && map(image, path) &&
        stores_image_open(image) && !memcmp(image->key, key, DIGEST_BYTES) &&
        (!authority_is_for_run(authority) ||
         stores_image_replace_anchor(image, authority_anchor(authority))))
        return true;
    stores_image_clear(image);
    return false;
}

/*
 * The draft has one name, so killed launches leave at most one. If two launches race, or the power
 * fails, a file may lack its end, which the checksum shows.
 */
void kept_stores_save(const struct stores_image *image, const struct project *project)
{
    if (!file_size_is_allowed(image->length))
        return;
    AUTO_CLOSE int folder = open(project->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    unlinkat(folder, FILE_NAME ".new", 0);
    if (!file_create(folder, FILE_NAME ".new", 0600, image->stores.image) ||
        renameat(folder, FILE_NAME ".new", folder, FILE_NAME) < 0)
        unlinkat(folder, FILE_NAME ".new", 0);
}
