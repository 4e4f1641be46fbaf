/*
 * Lets a search of a tree leave out folders in which it would find nothing. The cache holds no
 * findings. It holds the inode and change time of each folder whose names meant nothing to git or
 * to files/protected_names.h. No program can add or rename an entry and keep that time, so one stat
 * of each folder replaces its listing, whoever has written since. Every other folder is listed.
 *
 * The file lies in the project's state folder, which no jail sees. Any failure means a full search.
 */
#pragma once

#include "base/folder.h"
#include "base/map.h"
#include "base/path.h"
#include "files/folder_cache/records.h"

/* A zeroed one leaves nothing out, and keeps nothing. */
struct folder_cache {
    bool is_open;
    bool lists_links;
    dev_t device;
    struct timespec opened; /* by the clock of file times */
    char path[PATH_MAX];
    struct buffer key, loaded, found;
    struct map unchanged; /* from paths to records in `loaded` */
    size_t avoidable;     /* the work of this search that `found` would save the next */
    size_t needed;        /* the count of folders that the next must list too */
};

struct folder_search {
    const char *tree;
    const char *kind; /* searches of one kind must enter the same folders, given the same names */
    bool lists_links; /* it also looks for symlinks */
};

/* Compares the cache with the tree. `project_folder` may be NULL. */
void folder_cache_open(struct folder_cache *cache, const char *project_folder,
                       struct folder_search search);

/* Saves what the search has seen if it `is_complete`, and if that is worth the time. */
void folder_cache_close(struct folder_cache *cache, bool is_complete);

/*
 * For each folder that the search would enter. True if it need not, nor any folder below. Their
 * notes are then added to `notes`, unless that is NULL.
 */
bool folder_cache_skip(struct folder_cache *cache, const char *path, struct buffer *notes);

struct folder_visit {
    struct folder_cache *cache;
    DIR *folder;
    const char *path;
    size_t offset, entries, needed_before;

    /* The search may clear this, to have the folder listed each time. */
    bool is_plain;

    /* It may set this, to keep 64-bit words that follow from the folder's entries and status. */
    const struct buffer *notes;
};

/* For each that it enters, also if `folder` is NULL as it cannot be opened. Keeps errno. */
struct folder_visit folder_cache_enter(struct folder_cache *cache, DIR *folder, const char *path);

/* Like folder_next. Call it until it is false, and with `path` as it was. */
bool folder_cache_next(struct folder_visit *visit, struct folder_entry *entry);
