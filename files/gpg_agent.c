#include "files/gpg_agent.h"

#include "base/checked_stat.h"
#include "base/digest.h"
#include "base/fd.h"
#include "files/view_links.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    MOST_COPY_BYTES = 64 << 20,
    HASH_LETTERS = 24,
};

/* The last is the keyring of GnuPG 2.4, which a keyboxd in the jail then serves. */
static const char *const copied_files[] = {
    "gpg.conf",    "common.conf", "pubring.kbx",
    "pubring.gpg", "trustdb.gpg", "public-keys.d/pubring.db",
};

/* The places where GnuPG keeps the sockets of a home, and the home itself. */
struct gpg_folders {
    char home[PATH_MAX], real_home[PATH_MAX];
    char runtime[PATH_MAX]; /* for the default home */
    char by_hash[PATH_MAX]; /* for any other */
    bool is_default;
};

/* The first 120 bits of the path's SHA-1, in z-base-32. */
static void name_by_hash(const char *home, char name[HASH_LETTERS + 1])
{
    char hex[DIGEST_TEXT_SIZE];
    digest_sha1_text(&(struct span){home, strlen(home)}, 1, hex);
    for (size_t group = 0; group < HASH_LETTERS / 4; group++) {
        char digits[6];
        text_format(digits, sizeof digits, "%.5s", hex + 5 * group);
        unsigned long bits = strtoul(digits, NULL, 16);
        for (size_t i = 0; i < 4; i++)
            name[4 * group + i] = "ybndrfg8ejkmcpqxot1uwisza345h769"[bits >> (15 - 5 * i) & 31];
    }
    name[HASH_LETTERS] = '\0';
}

static bool locate(struct gpg_folders *folders, const struct file_inputs *inputs, struct error *err)
{
    const char *given = file_inputs_variable(inputs, "GNUPGHOME");
    const char *user_home = file_inputs_variable(inputs, "HOME");
    char standard[PATH_MAX];
    char hash[HASH_LETTERS + 1];
    if (given && given[0] && given[0] != '/')
        return fail(err, "GNUPGHOME is not an absolute path");
    if (!path_join(standard, user_home ? user_home : inputs->project->home, ".gnupg") ||
        !text_format(folders->home, PATH_MAX, "%s", given && given[0] ? given : standard))
        return fail(err, "the path of GnuPG's home is too long");
    for (size_t end = strlen(folders->home); end > 1 && folders->home[end - 1] == '/';)
        folders->home[--end] = '\0';
    if (!checked_realpath(folders->home, folders->real_home))
        return fail_errno(err, "%s", folders->home);
    if (path_is_within(inputs->project->directory, folders->real_home) ||
        path_is_within(inputs->project->home, folders->real_home))
        return fail(err, "GnuPG's home %s holds the project or your home folder", folders->home);
    folders->is_default = !strcmp(folders->home, standard);
    name_by_hash(folders->home, hash);
    text_format(folders->runtime, PATH_MAX, RUNTIME_FOLDER_FORMAT "/gnupg", inputs->user);
    text_format(folders->by_hash, PATH_MAX, "%s/d.%s", folders->runtime, hash);
    return true;
}

/* An agent that was killed leaves its socket behind. */
static bool listens(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_CLOSE int fd = system_socket(AF_UNIX, SOCK_STREAM);
    return checked_note(fd >= 0) && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
           text_format(address.sun_path, sizeof address.sun_path, "%s", path) &&
           (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN);
}

static bool find_socket(const struct file_plan *files, const struct gpg_folders *folders,
                        char *path, struct error *err)
{
    const char *places[] = {folders->is_default ? folders->runtime : folders->by_hash,
                            folders->home};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char named[PATH_MAX];
        if (!path_join(named, places[i], "S.gpg-agent.extra") || !checked_realpath(named, path))
            continue;
        if (!project_check_links(files->project, named, &files->trees, err))
            return false;
        if (listens(named))
            return true;
    }
    error_set(err, "no agent listens on S.gpg-agent.extra in %s or %s", places[0], places[1]);
    return fail_advising(err, "Start it with `gpgconf --launch gpg-agent`. If it runs, take "
                              "`extra-socket` out of gpg-agent.conf.");
}

static bool add_folder(struct view *view, const char *path, struct error *err)
{
    return view_put(
        view, (struct view_entry){VIEW_SCRATCH, path, span_of("0700"), .rank = RANK_USER}, err);
}

/* gpg.conf can hold the passphrase, or name a file that does. */
static void drop_passphrases(struct span settings, struct buffer *out)
{
    struct span line;
    for (struct span rest = settings; span_next_word(&rest, "\n", &line);)
        if (!memmem(line.data, line.length, "passphrase", strlen("passphrase")))
            buffer_format(out, "%.*s\n", (int)line.length, line.data);
}

static bool add_copy(struct file_plan *files, const struct given_paths *given, const char *home,
                     const char *name, struct error *err)
{
    char path[PATH_MAX];
    struct stat status;
    AUTO_BUFFER struct buffer content = {.limit = MOST_COPY_BYTES};
    AUTO_BUFFER struct buffer cleaned = {.limit = MOST_COPY_BYTES};
    if (!path_join(path, home, name) || given_paths_hide(given, path) ||
        checked_stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return true;
    if (!project_check_links(files->project, path, &files->trees, err))
        return false;
    if (!file_read(AT_FDCWD, path, &content))
        return fail_errno(err, "cannot copy %s", path);
    bool is_text = text_ends_with(name, ".conf");
    if (is_text)
        drop_passphrases(buffer_span(&content), &cleaned);
    struct view_entry copy = {VIEW_SEED, path, buffer_span(is_text ? &cleaned : &content),
                              RANK_USER, .is_optional = true};
    return cleaned.failed ? fail_memory(err) : view_put(&files->view, copy, err);
}

/* What the user has made readable or writable stays the host's, and then takes no copy. */
static bool add_home(struct file_plan *files, const struct given_paths *given,
                     const struct gpg_folders *folders, struct error *err)
{
    if (given_paths_hide(given, folders->home) ||
        path_is_within(folders->real_home, files->project->state))
        return fail(err, "%s is hidden by an option or setting", folders->home);
    if (!project_check_links(files->project, folders->home, &files->trees, err) ||
        !view_put_resolved(
            &files->view,
            (struct view_entry){VIEW_SCRATCH, folders->home, span_of("0700"), .rank = RANK_USER},
            err))
        return false;
    for (size_t i = 0; i < COUNT_OF(copied_files); i++)
        if (!add_copy(files, given, folders->real_home, copied_files[i], err))
            return false;
    return true;
}

/* The jail has a runtime folder even where the host has none, so gpg may look elsewhere there. */
static bool add_socket(struct view *view, const struct gpg_folders *folders, const char *socket,
                       struct error *err)
{
    const char *places[] = {folders->runtime, folders->by_hash, folders->real_home};
    if (!add_folder(view, folders->runtime, err) || !add_folder(view, folders->by_hash, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char link[PATH_MAX];
        if (path_join(link, places[i], "S.gpg-agent") &&
            !view_put(view,
                      (struct view_entry){VIEW_LINK, link, span_of(socket), .rank = RANK_LEVEL},
                      err))
            return false;
    }
    return view_put(
        view, (struct view_entry){VIEW_READ, socket, .rank = RANK_USER, .is_granted = true}, err);
}

bool gpg_agent_grant(struct file_plan *files, const struct file_inputs *inputs,
                     const struct given_paths *given, struct error *err)
{
    struct gpg_folders folders;
    char socket[PATH_MAX];
    return locate(&folders, inputs, err) && find_socket(files, &folders, socket, err) &&
           add_home(files, given, &folders, err) &&
           add_socket(&files->view, &folders, socket, err) &&
           file_plan_pass_variable(files, "GNUPGHOME", file_inputs_variable(inputs, "GNUPGHOME"),
                                   err);
}
