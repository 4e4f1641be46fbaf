#include "files/system_files.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/path.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEEPEST_INCLUDE = 4
};

static bool put_file(struct view *view, const char *path, struct span content, struct error *err)
{
    return view_put(view, (struct view_entry){VIEW_FILE, path, content, .rank = RANK_LEVEL}, err);
}

/* A file that the host lacks needs no stand-in. A link is covered itself, wherever it leads. */
static bool replace(struct view *view, const char *path, struct buffer *content, struct error *err)
{
    struct stat status;
    if (content->failed)
        return fail_memory(err);
    return checked_lstat(path, &status) < 0 || put_file(view, path, buffer_span(content), err);
}

static bool add_resolver(struct view *view, struct error *err)
{
    AUTO_BUFFER struct buffer content = {0};
    buffer_add_text(&content, "nameserver 127.0.0.1\n");
    return replace(view, "/etc/resolv.conf", &content, err);
}

/* The host's own entries would turn names into addresses before the policy saw the names. */
static bool add_hosts(struct view *view, const char *name, struct error *err)
{
    AUTO_BUFFER struct buffer content = {0};
    buffer_format(&content, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.0.1 %s %.*s\n",
                  name, (int)strcspn(name, "."), name);
    return replace(view, "/etc/hosts", &content, err);
}

static bool add_name_service(struct view *view, struct error *err)
{
    AUTO_BUFFER struct buffer original = {0};
    AUTO_BUFFER struct buffer content = {0};
    bool readable = file_read(AT_FDCWD, "/etc/nsswitch.conf", &original);
    struct span line;
    for (struct span rest = buffer_span(&original); readable && span_next_word(&rest, "\n", &line);)
        if (!span_starts_nocase(span_trim(line), "hosts"))
            buffer_format(&content, "%.*s\n", (int)line.length, line.data);
    buffer_add_text(&content, "hosts: files dns\n");
    return replace(view, "/etc/nsswitch.conf", &content, err);
}

/* A user from a directory service is unknown without its socket, and ssh then refuses to run. */
static bool add_user(struct view *view, const char *line, struct error *err)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!line[0] || !file_read(AT_FDCWD, "/etc/passwd", &content))
        return true;
    buffer_format(&content, "%s\n", line);
    return replace(view, "/etc/passwd", &content, err);
}

static bool copy_ssh_includes(struct view *view, struct span config, int depth, struct error *err);

static bool is_roots_alone(const struct stat *status)
{
    return status->st_uid == 0 && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* A link is covered itself, since the jail may lack its target or a step on the way. */
static bool put_ssh_file(struct view *view, const char *path, struct span content,
                         struct error *err)
{
    char folder[PATH_MAX];
    char place[PATH_MAX];
    text_format(folder, sizeof folder, "%s", path);
    return !path_to_parent(folder) || !checked_realpath(folder, place) ||
           !path_append(place, path_basename(path)) || put_file(view, place, content, err);
}

static bool copy_ssh_file(struct view *view, const char *path, int depth, struct error *err)
{
    char real[PATH_MAX];
    struct stat status;
    AUTO_BUFFER struct buffer content = {0};
    if (!checked_realpath(path, real) || view_at(view, real)->kind == VIEW_HIDE ||
        checked_stat(real, &status) < 0 || !file_read(AT_FDCWD, real, &content))
        return true;
    bool needs_copy = depth > 0 && is_roots_alone(&status);
    return (!needs_copy || put_ssh_file(view, path, buffer_span(&content), err)) &&
           (depth == DEEPEST_INCLUDE ||
            copy_ssh_includes(view, buffer_span(&content), depth + 1, err));
}

static bool copy_ssh_matches(struct view *view, struct span pattern, int depth, struct error *err)
{
    char absolute[PATH_MAX];
    text_format(absolute, sizeof absolute, "%s%.*s", pattern.data[0] == '/' ? "" : "/etc/ssh/",
                (int)pattern.length, pattern.data);
    glob_t found = {0};
    bool copied = true;
    glob(absolute, 0, NULL, &found);
    for (size_t i = 0; copied && i < found.gl_pathc; i++)
        copied = copy_ssh_file(view, found.gl_pathv[i], depth, err);
    globfree(&found);
    return copied;
}

static bool copy_ssh_includes(struct view *view, struct span config, int depth, struct error *err)
{
    struct span line;
    while (span_next_word(&config, "\n", &line)) {
        struct span word;
        if (!span_next_word(&line, " \t=", &word) || !span_equals_nocase(word, "Include"))
            continue;
        while (span_next_word(&line, " \t\r\"=", &word))
            if (!copy_ssh_matches(view, word, depth, err))
                return false;
    }
    return true;
}

/* Nix's Home Manager makes it a link into the store. */
static bool copy_users_ssh_config(struct view *view, const char *home, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct stat status;
    AUTO_BUFFER struct buffer content = {0};
    return !path_join(path, home, ".ssh/config") || checked_stat(path, &status) < 0 ||
           !is_roots_alone(&status) || !checked_realpath(path, real) ||
           view_at(view, real)->kind != VIEW_READ || !file_read(AT_FDCWD, real, &content) ||
           put_file(view, real, buffer_span(&content), err);
}

/* In the jail root's files belong to nobody, and ssh rejects settings of such an owner. */
static bool add_ssh_settings(struct view *view, const struct file_inputs *inputs, struct error *err)
{
    return inputs->effective_user == 0 || (copy_ssh_file(view, "/etc/ssh/ssh_config", 0, err) &&
                                           copy_users_ssh_config(view, inputs->project->home, err));
}

bool system_files_add(struct view *view, const struct file_inputs *inputs, struct error *err)
{
    return add_resolver(view, err) && add_hosts(view, inputs->host_name, err) &&
           add_name_service(view, err) && add_user(view, inputs->passwd_line, err) &&
           add_ssh_settings(view, inputs, err);
}
