#include "cli/overlay_changes.h"

#include "audit/event.h"
#include "base/fd.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_json(const struct change *change, bool is_protected)
{
    static const char *const kinds[] = {"added", "modified", "deleted"};
    mode_t mode = change->new_mode ? change->new_mode : change->old_mode;
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "{\"change\":\"%s\",\"type\":\"%s\"", kinds[change->kind],
                  S_ISDIR(mode)   ? "folder"
                  : S_ISLNK(mode) ? "link"
                                  : "file");
    json_add_text(&line, "path", change->path);
    printf("%.*s,\"protected\":%s,\"conflict\":%s}\n", (int)buffer_length(&line),
           buffer_span(&line).data, is_protected ? "true" : "false",
           change->conflicts ? "true" : "false");
}

/* The workload wrote these lines, so nothing in them may act on the terminal. Tabs stay. */
static void print_escaped(FILE *patch)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (int number = 1; (length = getline(&line, &capacity, patch)) > 0; number++) {
        bool is_header =
            number <= 2 && (text_starts_with(line, "--- ") || text_starts_with(line, "+++ "));
        if (is_header)
            continue;
        if (text_starts_with(line, "Binary files ")) {
            puts("(binary)");
            continue;
        }
        size_t size = 4 * (size_t)length + 16;
        AUTO_FREE char *shown = malloc(size);
        for (struct span rest = {line, (size_t)length}; shown && rest.length;) {
            size_t plain = span_find(rest, "\t\n");
            fputs(text_escape(shown, size, rest.data, plain), stdout);
            putchar(plain < rest.length ? rest.data[plain] : '\n');
            rest = span_from(rest, plain + 1);
        }
    }
}

static int open_side(int side, const char *path, mode_t mode)
{
    return S_ISREG(mode) ? changes_open(side, path) : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* diff(1) gets descriptors, so it follows no link that the workload made. */
static bool print_patch(const struct changes *changes, const struct change *change,
                        struct error *err)
{
    AUTO_CLOSE int old = open_side(changes->workspace, change->path, change->old_mode);
    AUTO_CLOSE int new = open_side(changes->upper, change->path, change->new_mode);
    int ends[2];
    if (old < 0 || new < 0 || !system_pipe(ends))
        return fail_errno(err, "cannot compare %s", change->path);
    char name[32];
    text_format(name, sizeof name, "/dev/fd/%d", new);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, old, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, new, new);
    pid_t child;
    int error = posix_spawnp(&child, "diff", &actions, NULL,
                             (char **)(const char *[]){"diff", "-u", "-", name, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *patch = fdopen(ends[0], "r");
    if (patch) {
        print_escaped(patch);
        fclose(patch);
    }
    if (!error)
        waitpid(child, NULL, 0);
    return !error ||
           fail(err, "cannot run diff: %s; --json lists the changes without it", strerror(error));
}

static void print_link(const struct changes *changes, const struct change *change)
{
    char target[PATH_MAX];
    char shown[PATH_MAX];
    ssize_t length = readlinkat(changes->upper, change->path, target, sizeof target);
    printf("+link to %s\n", text_escape(shown, sizeof shown, target, (size_t)LARGER(length, 0)));
}

static bool print_change(const struct review *review, const struct change *change,
                         struct error *err)
{
    bool is_protected = review_protects(review, change);
    if (config_flag(review->config, OPTION_JSON)) {
        print_json(change, is_protected);
        return true;
    }
    review_print(change, is_protected        ? "protected"
                         : change->conflicts ? "also changed on the host"
                                             : NULL);
    if (S_ISLNK(change->new_mode))
        print_link(&review->changes, change);
    /* Git's own files are listed, but their content helps no reviewer. */
    return !S_ISREG(change->new_mode) || text_starts_with(change->path, ".git/") ||
           print_patch(&review->changes, change, err);
}

static int diff(const struct invocation *invocation)
{
    struct review review;
    struct error err;
    bool fine = review_open(&review, invocation, &err) && review_read(&review, &err);
    for (size_t i = 0; fine && i < review.changes.count; i++)
        if (review_selects(&review, &review.changes.items[i]))
            fine = print_change(&review, &review.changes.items[i], &err);
    return review_close(&review, EXIT_SUCCESS, fine ? NULL : &err);
}

const struct command command_diff = {
    .name = "diff",
    .summary = "show what runs with --overlay have changed",
    .usage = "Usage: sandy-net diff [OPTIONS] [PATH...]\n"
             "\n"
             "Shows the changes that wait in this project's overlay.\n",
    .settings = SETTINGS_TO_SHOW,
    .run = diff,
};
