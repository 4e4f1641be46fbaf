#include "cli/enter/claim.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "environment/session/first.h"
#include "supervisor/control/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#define SHARED "shared"
#define OPTIONS "options" /* a digest of each that the owner was given */

enum {
    PAUSE_MS = 10,
    SILENT_MS = 2000,
    PATIENCE_MS = 60000,
};

static int open_folder(const struct entry *entry, struct error *err)
{
    const struct project *project = &entry->run.project;
    if (!project_make_state_folder(project, project->workspace, err) ||
        !path_make_folders(entry->folder, 0700, err))
        return -1;
    int folder = open(entry->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        error_set_errno(err, "cannot open %s", entry->folder);
    return folder;
}

/* Not the values themselves, which may be secrets. */
static void digest_option(const struct config *config, enum option_id id,
                          char digest[DIGEST_TEXT_SIZE])
{
    const struct settings *settings = &config->settings[id];
    digest_text((const struct span[]){span_of(option_table[id].name)}, 1, digest);
    for (size_t i = option_adds_up(id) || !settings->count ? 0 : settings->count - 1;
         i < settings->count; i++)
        digest_text((const struct span[]){span_of(digest), span_of(settings->items[i].value)}, 2,
                    digest);
}

/* The second kind lets `--level private` join a jail that has that level by default. */
static bool write_options(const struct entry *entry, int folder)
{
    AUTO_BUFFER struct buffer digests = {0};
    const struct config *const sources[] = {&entry->typed->given, &entry->settings};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            char digest[DIGEST_TEXT_SIZE];
            if (!sources[i]->settings[id].count)
                continue;
            digest_option(sources[i], id, digest);
            buffer_format(&digests, "%s\n", digest);
        }
    }
    return !digests.failed && folder_remove_tree(folder, OPTIONS) &&
           file_create(folder, OPTIONS, 0600, buffer_span(&digests));
}

/* Dropping an option in silence could give a session more than its user meant it to have. */
static bool check_options(const struct entry *entry, int folder, struct error *err)
{
    AUTO_BUFFER struct buffer digests = {0};
    if (!file_read(folder, OPTIONS, &digests))
        return fail_errno(err, "cannot read %s/" OPTIONS, entry->folder);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        char digest[DIGEST_TEXT_SIZE];
        if (!entry->typed->given.settings[id].count || !entry_option_shapes_jail(id))
            continue;
        digest_option(&entry->typed->given, id, digest);
        if (!memmem(buffer_span(&digests).data, buffer_length(&digests), digest, strlen(digest)))
            return fail(err,
                        "the jail %s is running, and was not started with that --%s\n"
                        "  Leave it out to join, give another --name for a second jail, or run "
                        "`sandy-net stop --jail %s`.",
                        entry->name, option_table[id].name, entry->name);
    }
    return true;
}

static int open_shared(int folder)
{
    return openat(folder, SHARED, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool become_owner(const struct entry *entry, int *folder, struct claim *claim,
                         struct error *err)
{
    claim->owner = fd_take(folder);
    return (folder_remove_tree(claim->owner, SHARED) && mkdirat(claim->owner, SHARED, 0700) == 0 &&
            (claim->shared = open_shared(claim->owner)) >= 0 &&
            write_options(entry, claim->owner)) ||
           fail_errno(err, "cannot prepare %s", entry->folder);
}

/* The folder is looked at again after connecting, since a new jail may have replaced it by then. */
static bool try_joining(const struct entry *entry, int folder, struct claim *claim)
{
    struct stat status;
    if ((claim->shared = open_shared(folder)) >= 0 &&
        flock(claim->shared, LOCK_SH | LOCK_NB) == 0 &&
        fstatat(claim->shared, FIRST_SESSION_CLOSED, &status, AT_SYMLINK_NOFOLLOW) < 0 &&
        (claim->control = control_connect(&entry->run.project, entry->name, &(struct error){0})) >=
            0 &&
        fstat(claim->shared, &status) == 0 && status.st_nlink)
        return true;
    claim_release(claim);
    return false;
}

bool claim_take(const struct entry *entry, struct claim *claim, struct error *err)
{
    AUTO_CLOSE int folder = open_folder(entry, err);
    for (int waited = 0; folder >= 0 && waited < PATIENCE_MS; waited += PAUSE_MS) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0)
            return become_owner(entry, &folder, claim, err);
        if (errno != EWOULDBLOCK)
            return fail_errno(err, "cannot lock %s", entry->folder);
        if (try_joining(entry, folder, claim))
            return check_options(entry, folder, err);
        if (waited == SILENT_MS)
            notice("waiting for the jail %s to start or to end", entry->name);
        usleep(PAUSE_MS * 1000);
    }
    return folder >= 0 && fail(err, "the jail %s has neither started nor ended in %d seconds",
                               entry->name, PATIENCE_MS / 1000);
}

bool claim_locate_shared(const struct entry *entry, char *path, struct error *err)
{
    return path_join(path, entry->folder, SHARED) ||
           fail(err, "the path of the state folder is too long");
}

bool claim_unused(const struct entry *entry, int *owner, struct error *err)
{
    return (*owner = open_folder(entry, err)) >= 0 &&
           (flock(*owner, LOCK_EX | LOCK_NB) == 0 ||
            fail(err, "its jail %s is starting or ending; try again", entry->name));
}

void claim_release(struct claim *claim)
{
    fd_close(&claim->owner);
    fd_close(&claim->shared);
    fd_close(&claim->control);
}
