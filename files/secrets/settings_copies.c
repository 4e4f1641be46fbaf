#include "files/secrets/settings_copies.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "files/secrets/private_home.h"
#include "files/secrets/settings_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FILES = 1000, /* each can be a mount */
    MOST_BYTES = 512 << 10,
};

struct copying {
    struct file_plan *files;
    const struct file_inputs *inputs;
    bool only_looks;
    struct strings *with_secrets; /* the files that have lost some, or else would */
    struct settings_files found;
    size_t done[SETTINGS_KIND_COUNT];
    struct map visited;
    bool has_passed_over;       /* a file that may name others, but must not have them shown */
    const struct map *finished; /* in the second pass, what the first has visited */
    struct error *err;
};

struct source {
    enum settings_kind kind;
    char place[PATH_MAX]; /* where it was named, without the symlinks above it */
    char real[PATH_MAX];
    bool is_missing, is_shown; /* from its place in the jail's own home; at `real` */
    bool is_in_home;           /* by its name or by its place */
    bool has_stand_in;
    struct stat status;
    struct buffer content;
};

static bool warn(const struct copying *copying, const char *path, const char *what)
{
    char shown[PATH_MAX];
    text_escape(shown, sizeof shown, path, strlen(path));
    return copying->only_looks ||
           file_plan_add_notice(copying->files, text_new("warning: %s %s", shown, what),
                                copying->err);
}

/* A commit there would store the copy in the place of the user's file. */
static bool is_users_work(const struct file_plan *files, const char *real)
{
    const struct view_entry *holder = view_at(&files->view, real);
    return view_writes_host(holder) && !path_is_within(files->project->home, holder->path);
}

/* `source ~/.secrets` is to work, but such a file may hold secrets under any name. */
static bool is_named_for_secrets(const char *path)
{
    static const char *const words[] = {"secret", "token", "credential", "password", "keys"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(path_basename(path), words[i]) && !strstr(path, "/functions/"))
            return true;
    return false;
}

/* A manager's scripts hold no secrets, but they do name many. The user's additions can. */
static bool is_toolchains(const struct file_plan *files, const struct source *source)
{
    return source->kind == SETTINGS_SHELL &&
           path_is_within_any(source->place, &files->toolchains) &&
           !strstr(source->place, "/custom/");
}

static bool removes_secrets(const struct copying *copying, const struct source *source)
{
    const struct file_plan *files = copying->files;
    const struct view_entry *holder = view_at(&files->view, source->real);
    bool is_granted = holder->rank == RANK_USER && !strcmp(holder->path, source->real);
    bool is_users =
        source->is_in_home && source->kind != SETTINGS_NAMED && !is_toolchains(files, source);
    return is_users && (copying->only_looks || (files->is_private && !is_granted));
}

/* Returns whether the jail is to get `redaction->out`, even where it could see the original. */
static bool redact(const struct copying *copying, struct source *source,
                   struct redaction *redaction)
{
    *redaction =
        (struct redaction){&copying->inputs->stand_ins, copying->inputs->config,
                           .removes_secrets = removes_secrets(copying, source),
                           .is_properties = text_ends_with(source->place, "/gradle.properties")};
    source->has_stand_in = stand_ins_apply(redaction->stand_ins, buffer_bytes(&source->content),
                                           buffer_length(&source->content));
    struct span text = buffer_span(&source->content);
    if (source->kind == SETTINGS_SHELL)
        redact_shell(redaction, text);
    else if (source->kind == SETTINGS_LINES)
        redact_settings(redaction, text);
    else if (source->kind == SETTINGS_XML)
        redact_xml(redaction, text);
    else
        buffer_add_span(&redaction->out, text);
    if (redaction->removes_secrets && source->kind == SETTINGS_SHELL &&
        is_named_for_secrets(source->place)) {
        buffer_clear(&redaction->out);
        redaction->removed += text.length > 0;
    }
    struct span copy = buffer_span(&redaction->out);
    return source->has_stand_in || copy.length != text.length ||
           memcmp(copy.data, text.data, text.length) != 0;
}

static bool put_copy(const struct copying *copying, const struct source *source, const char *path,
                     struct span copy)
{
    struct view_entry entry = {VIEW_FILE, path, copy, RANK_FIXED,
                               .stand_in_mode = 0644 | (source->status.st_mode & 0111)};
    /* fish rewrites this one whenever it likes, so it is made anew for each run instead. */
    if (source->is_missing && path == source->place && text_ends_with(path, "/fish_variables"))
        entry = (struct view_entry){VIEW_SEED, path, copy, RANK_LEVEL, .is_optional = true};
    return view_put(&copying->files->view, entry, copying->err);
}

static bool cover(const struct copying *copying, const struct source *source,
                  const struct redaction *redaction)
{
    bool loses_only_comments =
        redaction->removes_secrets && !redaction->removed && !source->has_stand_in;
    if (loses_only_comments && view_writes_host(view_at(&copying->files->view, source->real)))
        return true;
    if (is_users_work(copying->files, source->real))
        return warn(copying, source->real,
                    "holds or sets a secret, and the jail can read it, since it lies in a "
                    "writable tree; see --hide");
    return put_copy(copying, source, source->real, buffer_span(&redaction->out)) &&
           (copying->inputs->backend.can_mount ||
            warn(copying, source->real, "holds or sets a secret, so the jail cannot read it"));
}

static bool add_copies(const struct copying *copying, struct source *source)
{
    struct redaction redaction;
    bool differs = redact(copying, source, &redaction);
    bool is_added = !redaction.out.failed || fail_memory(copying->err);
    bool is_open = source->is_shown && is_users_work(copying->files, source->real);
    if (is_added && redaction.removed && (copying->only_looks ? source->is_shown : !is_open))
        is_added = strings_add(copying->with_secrets, source->place) || fail_memory(copying->err);
    if (is_added && !copying->only_looks)
        is_added = (!source->is_missing ||
                    put_copy(copying, source, source->place, buffer_span(&redaction.out))) &&
                   (!source->is_shown || !differs || cover(copying, source, &redaction));
    buffer_clear(&redaction.out);
    return is_added;
}

static bool locate(const struct copying *copying, const char *named, struct source *source)
{
    struct file_plan *files = copying->files;
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%s", named);
    path_to_parent(folder);
    if (!checked_realpath(named, source->real) || checked_stat(source->real, &source->status) < 0)
        return true;
    bool wants_links = source->kind != SETTINGS_NAMED && !copying->only_looks && !copying->finished;
    if (wants_links && !private_home_follow(files, folder, source->place, copying->err))
        return false;
    if (!source->place[0] && !checked_realpath(folder, source->place))
        return true;
    const struct view_entry *holder = view_at(&files->view, source->real);
    /* A jail may have replaced the file by a link, to have a later run copy another. */
    bool may_copy = holder->kind != VIEW_HIDE && holder->kind != VIEW_PROCESSES &&
                    !path_is_within_any(source->real, &files->unseen) &&
                    !path_is_within(source->real, files->project->state) &&
                    project_check_links(files->project, named, &files->trees, &(struct error){0});
    source->is_missing = path_append(source->place, path_basename(named)) && wants_links &&
                         may_copy && private_home_may_show(files, source->place);
    source->is_in_home = path_is_within(named, files->project->home) ||
                         path_is_within(source->place, files->project->home);
    source->is_shown = view_shows_host(holder) && !path_is_within(source->real, "/sys");
    return true;
}

static bool read_text(struct source *source)
{
    if (source->status.st_size > MOST_BYTES || !file_read(AT_FDCWD, source->real, &source->content))
        return false;
    struct span text = buffer_span(&source->content);
    return !memchr(text.data, '\0', text.length);
}

static bool add_public(const struct copying *copying, const char *named, struct source *source)
{
    bool has_key = S_ISREG(source->status.st_mode) &&
                   (!file_read(AT_FDCWD, source->real, &source->content) ||
                    memmem(buffer_span(&source->content).data, buffer_length(&source->content),
                           "PRIVATE KEY", strlen("PRIVATE KEY")));
    return has_key ? warn(copying, source->real, "may hold a private key, so the jail lacks it")
                   : private_home_show(copying->files, named, copying->err);
}

static bool add_unreadable(const struct copying *copying, const struct source *source)
{
    if (source->kind == SETTINGS_NAMED || checked_access(source->real, R_OK) < 0)
        return true;
    return warn(copying, source->place,
                source->is_missing
                    ? "is not text in UTF-8 of at most 512 KiB, so the jail lacks it"
                    : "is not text in UTF-8 of at most 512 KiB, so the jail gets it as it is");
}

/* What a jail can write or a project can hide must not choose the files that a run shows. */
static bool add_named_in(struct copying *copying, const struct source *source)
{
    const struct file_plan *files = copying->files;
    if (is_toolchains(files, source) ||
        !(source->is_in_home || path_is_within(source->place, "/etc")))
        return true;
    if (!copying->finished && (!(source->is_missing || source->is_shown) ||
                               file_plan_is_untrusted(files, source->real))) {
        copying->has_passed_over = true;
        return true;
    }
    return settings_files_add_named_in(&copying->found, source->kind, source->place,
                                       buffer_span(&source->content)) ||
           fail_memory(copying->err);
}

static bool add_source(struct copying *copying, const char *named, struct source *source)
{
    if (!locate(copying, named, source))
        return false;
    if (source->kind == SETTINGS_PUBLIC)
        return !source->is_missing || add_public(copying, named, source);
    bool is_seen = source->is_missing || source->is_shown;
    bool can_name = source->kind <= SETTINGS_LINES && source->is_in_home;
    if (!(is_seen || can_name) || !S_ISREG(source->status.st_mode) ||
        map_get(&copying->visited, span_of(source->place)))
        return true;
    if (copying->visited.count == MOST_FILES)
        return fail(copying->err, "your start-up files and settings name more than %d files",
                    MOST_FILES);
    if (!map_add(&copying->visited, span_of(source->place), copying))
        return fail_memory(copying->err);
    bool is_done =
        !is_seen || (copying->finished && map_get(copying->finished, span_of(source->place)));
    if (!read_text(source))
        return is_done || add_unreadable(copying, source);
    return add_named_in(copying, source) && (is_done || add_copies(copying, source));
}

/* A list grows while it is read, but only by files of its own kind or a later one. */
static bool add_found(struct copying *copying, enum settings_kind last)
{
    for (enum settings_kind kind = 0; kind <= last; kind++) {
        const struct strings *paths = &copying->found.of[kind];
        while (copying->done[kind] < paths->count) {
            struct source source = {.kind = kind};
            bool is_added = add_source(copying, paths->items[copying->done[kind]++], &source);
            buffer_clear(&source.content);
            if (!is_added)
                return false;
        }
    }
    return true;
}

static bool run_pass(struct copying *copying)
{
    copying->found.scope.inputs = copying->inputs;
    bool is_added =
        (settings_files_add_first(&copying->found) || fail_memory(copying->err)) &&
        add_found(copying, SETTINGS_SHELL) &&
        (settings_files_add_usual(&copying->found) || fail_memory(copying->err)) &&
        add_found(copying, copying->inputs->stand_ins.count ? SETTINGS_NAMED : SETTINGS_PUBLIC);
    settings_files_clear(&copying->found);
    return is_added;
}

/* The second pass follows every name, but only covers files that the jail sees anyway. */
static bool add_all(struct copying first)
{
    struct copying second = first;
    second.finished = &first.visited;
    bool is_added = run_pass(&first) && (!first.has_passed_over || run_pass(&second));
    map_clear(&first.visited, NULL);
    map_clear(&second.visited, NULL);
    return is_added;
}

static bool announce(struct file_plan *files, const struct strings *paths, struct error *err)
{
    char list[1024] = "";
    for (size_t i = 0; i < paths->count; i++) {
        char shown[256];
        const char *name = path_relative_to(paths->items[i], files->project->home);
        text_append(list, sizeof list, "%s%s%s", i ? ", " : "", name[0] == '/' ? "" : "~/",
                    text_escape(shown, sizeof shown, name, strlen(name)));
    }
    return !paths->count || files->quiet ||
           file_plan_add_notice(
               files, text_new("the jail gets these files without their secrets: %s", list), err);
}

bool settings_copies_add(struct file_plan *files, const struct file_inputs *inputs,
                         struct error *err)
{
    AUTO_STRINGS struct strings changed = {0};
    return (!files->is_private && !inputs->stand_ins.count) || inputs->backend.has_own_root ||
           (add_all((struct copying){files, inputs, false, &changed, .err = err}) &&
            announce(files, &changed, err));
}

bool settings_copies_find_exposed(struct file_plan *files, const struct file_inputs *inputs,
                                  struct strings *paths, struct error *err)
{
    return add_all((struct copying){files, inputs, true, paths, .err = err});
}
