#include "files/folder_cache/cache.h"

#include "base/fd.h"
#include "files/folder_cache/check.h"
#include "files/git/layout.h"
#include "files/protected_names.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum {
    FORMAT = 2, /* raise it when the records, their notes or is_plain_entry change */

    /* Work is counted in the time that it takes to read one entry of a folder. */
    WORK_OF_A_FOLDER = 20,
    WORK_OF_SAVING = 1000,
    BYTES_SAVED_FOR_ONE = 128,
};

/* All that the records depend on, apart from the folders. */
static void make_key(struct folder_cache *cache, struct folder_search search)
{
    buffer_format(&cache->key, "%d %s %d %ju %s", FORMAT, search.kind, search.lists_links,
                  (uintmax_t)cache->device, search.tree);
    for (const struct protected_name *row = protected_names; row->name; row++) {
        buffer_add_u8(&cache->key, row->is_not_in_home);
        buffer_add_text(&cache->key, row->folder ? row->folder : "");
        buffer_add_u8(&cache->key, '/');
        buffer_add_text(&cache->key, row->name);
    }
}

static bool name_file(struct folder_cache *cache, const char *project_folder,
                      struct folder_search search)
{
    uLong number = crc32(0, (const Bytef *)search.tree, (uInt)strlen(search.tree));
    return text_format(cache->path, sizeof cache->path, "%s/folder-cache/%s-%08lx", project_folder,
                       search.kind, number);
}

/* Only the highest of each unchanged part, since the search gets no further. */
static void note_unchanged(struct folder_cache *cache, struct folder_record *record, char *path)
{
    if (record->is_unchanged) {
        if (!map_get(&cache->unchanged, span_of(path)))
            (void)!map_add(&cache->unchanged, span_of(path), record);
        return;
    }
    size_t length = strlen(path);
    for (struct folder_record *inner = folder_record_first(record);
         inner < folder_record_limit(record);
         inner = folder_record_next(inner), path[length] = '\0')
        if (path_append(path, inner->name))
            note_unchanged(cache, inner, path);
}

void folder_cache_open(struct folder_cache *cache, const char *project_folder,
                       struct folder_search search)
{
    *cache = (struct folder_cache){.lists_links = search.lists_links,
                                   .found.limit = FOLDER_RECORDS_LIMIT};
    char path[PATH_MAX];
    struct stat status;
    AUTO_CLOSE int tree = open(search.tree, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (!project_folder || tree < 0 || fstat(tree, &status) < 0 ||
        !system_change_time_now(tree, &cache->opened) || !name_file(cache, project_folder, search))
        return;
    cache->device = status.st_dev;
    make_key(cache, search);
    cache->is_open = !cache->key.failed && text_format(path, sizeof path, "%s", search.tree);
    struct folder_record *top =
        cache->is_open ? folder_records_load(cache->path, buffer_span(&cache->key), &cache->loaded)
                       : NULL;
    if (!top)
        return;
    folder_check_all(top, tree, cache->device);
    note_unchanged(cache, top, path);
}

static bool is_worth_saving(const struct folder_cache *cache)
{
    size_t length = buffer_length(&cache->found);
    size_t loaded = buffer_length(&cache->loaded);
    size_t needless = loaded > length ? loaded - length : 0; /* of folders that have gone */
    return cache->avoidable + needless / BYTES_SAVED_FOR_ONE >
           WORK_OF_SAVING + length / BYTES_SAVED_FOR_ONE;
}

void folder_cache_close(struct folder_cache *cache, bool is_complete)
{
    if (cache->is_open && is_complete && !cache->found.failed && is_worth_saving(cache))
        folder_records_save(cache->path, buffer_span(&cache->key), buffer_span(&cache->found));
    map_clear(&cache->unchanged, NULL);
    buffer_clear(&cache->key);
    buffer_clear(&cache->loaded);
    buffer_clear(&cache->found);
    cache->is_open = false;
}

bool folder_cache_skip(struct folder_cache *cache, const char *path, struct buffer *notes)
{
    struct folder_record *record = map_get(&cache->unchanged, span_of(path));
    if (record)
        buffer_add(&cache->found, record, record->size);
    if (record && notes)
        folder_record_gather_notes(record, notes);
    return record;
}

/*
 * A second change within one tick of the clock leaves the time as it is, so the tick must be over
 * before the listing begins. A time without a fraction may be of a volume whose tick is a second.
 */
static bool is_settled(const struct folder_cache *cache, const struct stat *status)
{
    return status->st_dev == cache->device && status->st_ctim.tv_nsec &&
           time_is_before(status->st_ctim, cache->opened);
}

struct folder_visit folder_cache_enter(struct folder_cache *cache, DIR *folder, const char *path)
{
    struct folder_visit visit = {cache, folder, path, buffer_length(&cache->found),
                                 .needed_before = cache->needed};
    if (!cache->is_open)
        return visit;
    int saved = errno;
    struct stat status;
    const mode_t is_open = S_IRUSR | S_IXUSR; /* the sweep opens a folder that is not */
    visit.is_plain = folder && fstat(dirfd(folder), &status) == 0 && is_settled(cache, &status) &&
                     (status.st_mode & is_open) == is_open;
    folder_records_add(&cache->found, path_basename(path), visit.is_plain ? &status : NULL);
    errno = saved;
    return visit;
}

static bool is_plain_entry(const struct folder_visit *visit, struct folder_entry entry)
{
    return (entry.type == DT_REG || entry.type == DT_DIR ||
            (entry.type == DT_LNK && !visit->cache->lists_links)) &&
           strcmp(entry.name, ".git") != 0 && !git_layout_sign(entry.name) &&
           !protected_name_is_folder(entry.name) &&
           !protected_name_find(visit->path, entry.name, "");
}

static void leave(const struct folder_visit *visit)
{
    struct folder_cache *cache = visit->cache;
    struct span notes = visit->notes && visit->is_plain ? buffer_span(visit->notes) : span_of("");
    buffer_add_span(&cache->found, notes);
    if (!cache->is_open || cache->found.failed)
        return;
    struct folder_record *record = (void *)(buffer_bytes(&cache->found) + visit->offset);
    record->size = (uint32_t)(buffer_length(&cache->found) - visit->offset);
    record->notes_size = (uint32_t)notes.length;
    if (!visit->is_plain) {
        record->changed_ns = 0;
        cache->needed++;
    } else if (cache->needed == visit->needed_before) {
        cache->avoidable += WORK_OF_A_FOLDER + visit->entries;
    }
}

bool folder_cache_next(struct folder_visit *visit, struct folder_entry *entry)
{
    if (folder_next(visit->folder, entry)) {
        visit->entries++;
        visit->is_plain = visit->is_plain && is_plain_entry(visit, *entry);
        return true;
    }
    visit->is_plain &= !errno;
    leave(visit);
    return false;
}
