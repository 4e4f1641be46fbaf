/* Each launch pays for this search, so it enters only folders that both sides have. */
#include "files/layer/outdated.h"

#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"

#include <string.h>

enum {
    MOST_ENTRIES = 2000,
    MOST_ENTRIES_OF_A_FOLDER = 250, /* but for the home itself; a larger one holds data */
    MOST_NAMED = 5,
};

/* Their files are many, and are named after their content or version. */
static const char cache_names[] = ".cache,cache,caches,_cacache,_npx,registry,repository,store,pkg,"
                                  "toolchains,node_modules,site-packages,objects,telemetry";

struct search {
    const struct layer *layer;
    int upper, home;
    bool is_mounted;
    struct strings folders; /* to visit, the shallow ones first */
    struct strings opaque;  /* those of them that show nothing of the host's */
    struct strings kept;
    unsigned entries_left;
};

struct folder {
    const char *path; /* starts with "." */
    int upper, host;
    bool is_opaque;
};

/* SQLite's files are valid only together. */
static bool is_part_of_database(int upper, const char *name)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char other[NAME_MAX + 1];
        if (text_ends_with(name, endings[i]) ||
            (text_format(other, sizeof other, "%s%s", name, endings[i]) &&
             faccessat(upper, other, F_OK, 0) == 0))
            return true;
    }
    return false;
}

static void settle_file(struct search *search, const struct folder *folder, const char *name,
                        const char *path)
{
    if (search->is_mounted || folder->is_opaque || is_part_of_database(folder->upper, name) ||
        !layer_set_aside(search->layer, folder->upper, name, path + 2))
        (void)!strings_add(&search->kept, path);
}

/* Deletions are links to one device node, whose change time moves with each of them. */
static struct timespec last_change(const struct stat *status)
{
    return S_ISCHR(status->st_mode) ? status->st_mtim : status->st_ctim;
}

static void examine(struct search *search, const struct folder *folder, struct folder_entry entry)
{
    char path[PATH_MAX];
    struct stat hosts;
    struct stat ours;
    if ((entry.type == DT_DIR && value_lists(cache_names, entry.name)) ||
        fstatat(folder->host, entry.name, &hosts, AT_SYMLINK_NOFOLLOW) < 0 ||
        !path_join(path, folder->path, entry.name))
        return;
    if (entry.type == DT_DIR && S_ISDIR(hosts.st_mode))
        (void)!((!folder->is_opaque || strings_add(&search->opaque, path)) &&
                strings_add(&search->folders, path));
    else if (fstatat(folder->upper, entry.name, &ours, AT_SYMLINK_NOFOLLOW) == 0 &&
             time_is_before(last_change(&ours), hosts.st_ctim))
        settle_file(search, folder, entry.name, path);
}

static DIR *open_below(int top, const char *path)
{
    AUTO_CLOSE int parent = folder_open_parent(top, path + (path[1] ? 2 : 0));
    return parent < 0 ? NULL : folder_open(parent, path_basename(path));
}

static void visit(struct search *search, const char *path)
{
    AUTO_FOLDER DIR *upper = open_below(search->upper, path);
    AUTO_CLOSE int host = openat(search->home, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!upper || host < 0)
        return;
    struct folder folder = {path, dirfd(upper), host,
                            strings_contain(&search->opaque, path) ||
                                (path[1] && system_is_opaque_folder(dirfd(upper)))};
    unsigned left = path[1] ? MOST_ENTRIES_OF_A_FOLDER : MOST_ENTRIES;
    for (struct folder_entry entry; left && search->entries_left && folder_next(upper, &entry);
         left--, search->entries_left--)
        examine(search, &folder, entry);
}

static void name_kept(struct search *search)
{
    char names[1024] = "";
    strings_sort(&search->kept);
    for (size_t i = 0; i < SMALLER(search->kept.count, (size_t)MOST_NAMED); i++) {
        char shown[160];
        const char *path = search->kept.items[i] + 1;
        text_append(names, sizeof names, "%s~%s", i ? ", " : "",
                    text_escape(shown, sizeof shown, path, strlen(path)));
    }
    if (search->kept.count > MOST_NAMED)
        text_append(names, sizeof names, " and %zu more", search->kept.count - MOST_NAMED);
    notice("the home layer hides your newer version of %s\n  %s", names,
           search->is_mounted ? "Another jail of this project is using the layer. A run that "
                                "starts after they have all ended sees yours."
                              : "To drop all that the layer holds: sandy-net discard --home");
}

void layer_outdated_settle(const struct layer *layer, const char *home, bool is_mounted,
                           bool is_quiet)
{
    char path[PATH_MAX];
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    AUTO_CLOSE int upper = path_join(path, layer->path, "upper") ? open(path, flags) : -1;
    AUTO_CLOSE int host = open(home, flags);
    struct search search = {layer, upper, host, is_mounted, .entries_left = MOST_ENTRIES};
    visit(&search, ".");
    for (size_t i = 0; i < search.folders.count && search.entries_left; i++)
        visit(&search, search.folders.items[i]);
    if (search.kept.count && !is_quiet)
        name_kept(&search);
    strings_clear(&search.folders);
    strings_clear(&search.opaque);
    strings_clear(&search.kept);
}
