#include "files/git/prior_commits.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/repository.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

enum {
    LARGEST_RECORD = 64 << 20,
    IDENTITY_SIZE = 64,
};

static const char records_folder[] = "prior-commits";

/* Empty where the time of birth is unknown, since inode numbers are reused. */
static void identify(const char *path, char identity[IDENTITY_SIZE])
{
    struct stat status;
    struct timespec birth;
    identity[0] = '\0';
    if (stat(path, &status) == 0 && system_birth_time(AT_FDCWD, path, &birth))
        text_format(identity, IDENTITY_SIZE, "%ju %jd.%09ld", (uintmax_t)status.st_ino,
                    (intmax_t)birth.tv_sec, birth.tv_nsec);
}

/* "" after the last. */
static const char *next_field(struct span *rest)
{
    const char *field = rest->data;
    size_t length = strnlen(field, rest->length);
    bool is_whole = length < rest->length;
    *rest = span_from(*rest, length + 1);
    return is_whole ? field : "";
}

static DIR *open_records(const struct project *project)
{
    char path[PATH_MAX];
    return path_join(path, project->state, records_folder) ? opendir(path) : NULL;
}

/* The folders that jails have had, by path and by identity. */
struct reached {
    struct strings paths, identities;
};

static bool list_reached(DIR *records, struct reached *reached)
{
    for (struct folder_entry entry; folder_next(records, &entry);) {
        char head[PATH_MAX + IDENTITY_SIZE];
        AUTO_CLOSE int fd = openat(dirfd(records), entry.name, O_RDONLY | O_CLOEXEC);
        ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
        struct span rest = {head, (size_t)LARGER(length, 0)};
        const char *path = next_field(&rest);
        if (length < 0 || (path[0] && !(strings_add(&reached->paths, path) &&
                                        strings_add(&reached->identities, next_field(&rest)))))
            return false;
    }
    return !errno;
}

/* Version 0.2.0 kept no record, but each of its runs made this folder. */
static bool has_had_runs(const struct project *project, const char *folder)
{
    char name[NAME_MAX];
    char path[PATH_MAX];
    project_name(folder, name);
    return !path_is_within(project->home, folder) &&
           (!text_format(path, sizeof path, "%s/sandboxes/%s/running", project->state, name) ||
            access(path, F_OK) == 0 || errno != ENOENT);
}

static bool was_reached(const struct project *project, const struct reached *reached,
                        const char *git_folder)
{
    for (size_t i = 0; i < reached->paths.count; i++)
        if (path_is_within(git_folder, reached->paths.items[i]) ||
            path_is_within(reached->paths.items[i], git_folder))
            return true;
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%s", git_folder);
    do {
        char identity[IDENTITY_SIZE];
        identify(folder, identity);
        if ((identity[0] && strings_contain(&reached->identities, identity)) ||
            has_had_runs(project, folder))
            return true;
    } while (path_to_parent(folder));
    return false;
}

static void describe_repository(const char *git_folder, struct buffer *record)
{
    AUTO_STRINGS struct strings tips = {0};
    record->failed |= !git_repository_tips(git_folder, &tips);
    buffer_add(record, git_folder, strlen(git_folder) + 1);
    for (size_t i = 0; i < tips.count; i++)
        buffer_format(record, "%s ", tips.items[i]);
    buffer_add_u8(record, '\0');
}

static void describe(const struct file_plan *files, const struct reached *reached, const char *tree,
                     struct buffer *record)
{
    char identity[IDENTITY_SIZE];
    identify(tree, identity);
    buffer_format(record, "%s%c%s%c", tree, '\0', identity, '\0');
    const struct strings *configs = &files->protection.git_configs;
    for (size_t i = 0; i < configs->count; i++) {
        char folder[PATH_MAX];
        text_format(folder, sizeof folder, "%s", configs->items[i]);
        if (!strcmp(path_basename(folder), "config") && path_to_parent(folder) &&
            (path_is_within(folder, tree) || path_is_within(tree, folder)) &&
            !was_reached(files->project, reached, folder))
            describe_repository(folder, record);
    }
}

/* The lock keeps a jail that starts at the same time from committing before the ids are read. */
static bool write_record(const struct file_plan *files, const char *tree, const char *name)
{
    AUTO_FOLDER DIR *records = open_records(files->project);
    if (!records || flock(dirfd(records), LOCK_EX) < 0)
        return false;
    if (faccessat(dirfd(records), name, F_OK, 0) == 0)
        return true;
    struct reached reached = {0};
    AUTO_BUFFER struct buffer record = {.limit = LARGEST_RECORD};
    bool is_listed = list_reached(records, &reached);
    if (is_listed)
        describe(files, &reached, tree, &record);
    strings_clear(&reached.paths);
    strings_clear(&reached.identities);
    return is_listed && !record.failed &&
           atomic_file_write(dirfd(records), name, 0600, buffer_span(&record));
}

static bool record_once(const struct file_plan *files, const char *tree, struct error *err)
{
    char name[NAME_MAX];
    char folder[PATH_MAX];
    char path[PATH_MAX];
    project_name(tree, name);
    if (!path_join(folder, files->project->state, records_folder) || !path_join(path, folder, name))
        return fail(err, "the path of the state folder is too long");
    return access(path, F_OK) == 0 ||
           (path_make_folders(folder, 0700, err) &&
            (write_record(files, tree, name) || fail_errno(err, "cannot write %s", path)));
}

bool prior_commits_record(const struct file_plan *files, struct error *err)
{
    for (size_t i = 0; i < files->trees.count; i++)
        if (!record_once(files, files->trees.items[i], err))
            return false;
    return !files->is_overlaid || record_once(files, files->project->workspace, err);
}

static void add_tips(struct span record, const char *common_folder, struct strings *tips)
{
    next_field(&record);
    next_field(&record);
    while (record.length) {
        bool matches = !strcmp(next_field(&record), common_folder);
        struct span id;
        for (struct span ids = span_of(next_field(&record));
             matches && span_next_word(&ids, " ", &id);)
            if (!strings_adopt(tips, strndup(id.data, id.length)))
                return;
    }
}

void prior_commits_find(const struct project *project, const char *common_folder,
                        struct strings *tips)
{
    AUTO_FOLDER DIR *records = open_records(project);
    for (struct folder_entry entry; folder_next(records, &entry);) {
        AUTO_BUFFER struct buffer record = {.limit = LARGEST_RECORD};
        if (file_read(dirfd(records), entry.name, &record))
            add_tips(buffer_span(&record), common_folder, tips);
    }
}
