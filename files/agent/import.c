#include "files/agent/import.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/agent/login.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST = 64,
    SESSION_ID_LENGTH = 36,
    MOST_HEAD_LINES = 50, /* of a transcript, until one names the working directory */
};

static const char draft_name[] = "import";
static const char prompts_name[] = "history.jsonl";

struct import {
    const struct agent_store *store;
    struct strings marks; /* a path of the agent's state that holds one is this project's */
    int draft;
    char path[PATH_MAX]; /* of the file at hand, relative to the old folder */
};

typedef bool visitor(struct import *import, int dir, const char *name, const struct stat *status);

/* Jails have written there, so no link is followed. */
static bool walk(struct import *import, int dir, const char *name, visitor *visit, unsigned depth)
{
    struct stat status;
    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (!S_ISDIR(status.st_mode))
        return visit(import, dir, name, &status) || errno == EACCES;
    if (depth == DEEPEST)
        return true;
    AUTO_FOLDER DIR *folder = folder_open(dir, name);
    size_t length = strlen(import->path);
    for (struct folder_entry entry; folder_next(folder, &entry); import->path[length] = '\0')
        if (text_append(import->path, PATH_MAX, "%s%s", length ? "/" : "", entry.name) &&
            !walk(import, dirfd(folder), entry.name, visit, depth + 1))
            return false;
    return folder || errno == EACCES;
}

static FILE *open_lines(int dir, const char *name)
{
    AUTO_CLOSE int fd = folder_open_file(dir, name);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    return file && fd_take(&fd) >= 0 ? file : NULL;
}

/* A workspace that holds the home folder holds other projects too. */
static bool is_of_project(const struct project *project, const char *directory)
{
    return path_is_within(project->home, project->workspace)
               ? !strcmp(directory, project->workspace)
               : path_is_within(directory, project->workspace);
}

static bool starts_in_project(const struct project *project, FILE *transcript)
{
    char *line = NULL;
    size_t size = 0;
    bool is_found = false;
    bool is_own = false;
    for (int i = 0; !is_found && i < MOST_HEAD_LINES && getline(&line, &size, transcript) > 0;
         i++) {
        json_auto_t *record = json_edit_parse(span_of(line));
        json_t *payload = json_object_get(record, "payload");
        const char *directory =
            json_string_value(json_object_get(payload ? payload : record, "cwd"));
        is_found = directory;
        is_own = directory && is_of_project(project, directory);
    }
    free(line);
    return is_own;
}

static bool note_session(struct import *import, int dir, const char *name,
                         const struct stat *status)
{
    static const char ending[] = ".jsonl";
    size_t tail = SESSION_ID_LENGTH + strlen(ending);
    if (!S_ISREG(status->st_mode) || !text_ends_with(name, ending) || strlen(name) < tail)
        return true;
    FILE *transcript = open_lines(dir, name);
    if (!transcript)
        return false;
    bool is_own = starts_in_project(import->store->project, transcript);
    fclose(transcript);
    return !is_own ||
           strings_adopt(&import->marks, strndup(name + strlen(name) - tail, SESSION_ID_LENGTH));
}

static bool has_mark(const struct import *import, const char *text)
{
    for (size_t i = 0; i < import->marks.count; i++)
        if (strstr(text, import->marks.items[i]))
            return true;
    return false;
}

static bool copy_own_lines(const struct import *import, FILE *from, int to)
{
    char *line = NULL;
    size_t size = 0;
    bool is_fine = true;
    for (ssize_t length; is_fine && (length = getline(&line, &size, from)) > 0;)
        is_fine = !has_mark(import, line) || fd_write_all(to, line, (size_t)length);
    free(line);
    return is_fine && feof(from);
}

static bool copy_bytes(FILE *from, int to)
{
    char block[1 << 15];
    while (!feof(from) && !ferror(from))
        if (!fd_write_all(to, block, fread(block, 1, sizeof block, from)))
            return false;
    return !ferror(from);
}

/* Agents sort their sessions by the times of the files. */
static bool copy_file(const struct import *import, int dir, const char *name,
                      const struct stat *status, int parent)
{
    FILE *from = open_lines(dir, name);
    if (!from)
        return false;
    AUTO_CLOSE int to = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               status->st_mode & ACCESSPERMS);
    bool is_copied =
        to >= 0 && (strcmp(import->path, prompts_name) ? copy_bytes(from, to)
                                                       : copy_own_lines(import, from, to));
    int cause = errno;
    fclose(from);
    errno = cause;
    return is_copied && futimens(to, (struct timespec[]){status->st_mtim, status->st_mtim}) == 0;
}

static bool copy_if_own(struct import *import, int dir, const char *name, const struct stat *status)
{
    const char *path = import->path;
    if (agent_list_covers(import->store->agent->folders[0].state, path) &&
        !has_mark(import, path) && strcmp(path, prompts_name) != 0)
        return true;
    char text[PATH_MAX];
    text_format(text, sizeof text, "%.*s", (int)(path_basename(path) - path), path);
    AUTO_CLOSE int parent = agent_store_enter(import->draft, text);
    if (parent < 0)
        return false;
    if (!S_ISLNK(status->st_mode))
        return !S_ISREG(status->st_mode) || copy_file(import, dir, name, status, parent);
    ssize_t length = readlinkat(dir, name, text, sizeof text - 1);
    text[LARGER(length, 0)] = '\0';
    return length > 0 && symlinkat(text, parent, name) == 0;
}

/* Once there is a shared login, the old one's keys are out of date. */
static bool copy_keys(const struct import *import, int old)
{
    const struct agent_store *store = import->store;
    const struct agent_keys *keys = &store->agent->keys;
    json_auto_t *all = keys->settings ? agent_store_read_json(old, keys->name) : NULL;
    if (!json_object_size(all))
        return !keys->settings || errno != ENOMEM;
    const char *path;
    json_t *value;
    void *next;
    json_t *projects = json_object_get(all, "projects");
    json_object_foreach_safe(projects, next, path, value) if (!is_of_project(store->project, path))
        json_object_del(projects, path);
    bool is_shared = faccessat(store->logins, AGENT_SHARED_KEYS, F_OK, 0) == 0;
    json_auto_t *login = json_edit_pick(all, is_shared ? keys->login : NULL, "/");
    return login && json_edit_apply(all, &(struct json_change){login, NULL, false}) &&
           agent_store_write_json(import->draft, keys->name, all);
}

static bool find_marks(struct import *import, int old)
{
    char slug[PATH_MAX];
    agent_project_slug(import->store->project->workspace, slug);
    const char *list = import->store->agent->transcripts;
    for (char name[PATH_MAX]; agent_list_next(&list, name);)
        if (!walk(import, old, name, note_session, 0))
            return false;
    return strings_adopt(&import->marks, text_new("/%s/memory/", slug));
}

/* The rename makes it all or nothing. */
static bool copy_folder(const struct agent_store *store, int old)
{
    char place[PATH_MAX];
    text_format(place, sizeof place, AGENT_FILES "/%s", store->agent->folders[0].in_home);
    if (faccessat(store->folder, place, F_OK, 0) == 0)
        return true;
    if (!folder_remove_tree(store->folder, draft_name))
        return false;
    AUTO_CLOSE int files = agent_store_enter(store->folder, AGENT_FILES);
    AUTO_CLOSE int draft = agent_store_enter(store->folder, draft_name);
    struct import import = {store, .draft = draft};
    bool is_copied = files >= 0 && draft >= 0 && find_marks(&import, old) &&
                     walk(&import, old, ".", copy_if_own, 0) && copy_keys(&import, old) &&
                     renameat(store->folder, draft_name, store->folder, place) == 0;
    strings_clear(&import.marks);
    return is_copied;
}

/* Two copies of a login cannot both stay valid. */
static bool move_login(const struct agent_store *store, int old)
{
    AUTO_CLOSE int shared = agent_store_enter(store->logins, AGENT_FILES);
    const char *list = store->agent->folders[0].logins;
    for (char name[PATH_MAX]; shared >= 0 && agent_list_next(&list, name);) {
        struct stat status;
        if (fstatat(old, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
            renameat(old, name, shared, name) < 0)
            return false;
    }
    return shared >= 0;
}

bool agent_import(const struct agent_store *store, struct error *err)
{
    char path[PATH_MAX];
    if (!store->agent->transcripts || !text_format(path, sizeof path, "%s/" AGENT_STORES "/%s",
                                                   store->project->state, store->agent->name))
        return true;
    AUTO_CLOSE int old = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (old < 0 ? errno == ENOENT : move_login(store, old) && copy_folder(store, old)) ||
           fail_errno(err, "cannot take over what version 0.2.0 has kept in %s", path);
}
