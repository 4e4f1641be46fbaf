#include "jail/commands/dangerous.h"

#include "base/fd.h"
#include "jail/commands/fork_bombs.h"
#include "jail/commands/git_command.h"
#include "jail/commands/removals.h"
#include "jail/commands/shared_history.h"
#include "jail/commands/shell_text.h"

#include <fnmatch.h>
#include <string.h>

#define BECOMES_ROOT "sudo sudoedit doas su pkexec run0"

enum {
    SCRIPT_START_SIZE = 8192
};

static const struct publisher {
    const char *programs;
    const char *subcommands;
    const char *parents; /* subcommands that may come first */
} publishers[] = {
    {"npm", "publish unpublish pu pub publ publi publis", ""},
    {"pnpm bun deno jsr lerna vsce", "publish unpublish", ""},
    {"yarn yarnpkg", "publish", "npm"},
    {"cargo poetry uv flit hatch pdm maturin", "publish", ""},
    {"twine setup.py", "upload", "sdist bdist_wheel"},
    {"gem helm nuget", "push", ""},
    {"dotnet", "push", "nuget"},
    {"docker podman", "push", "image manifest"},
    {"mvn mvnw", "deploy", "clean package install verify"},
    {"gradle gradlew", "publish", "clean build"},
};

static const char *const disks[] = {
    "/dev/[shv]d[a-z]*", "/dev/xvd*", "/dev/nvme*",    "/dev/mmcblk*", "/dev/loop[0-9]*",
    "/dev/md[0-9/]*",    "/dev/dm-*", "/dev/mapper/*", "/dev/disk*",   "/dev/nbd*",
};

/* Which options take a value is unknown, so a word after an option may be one. */
static bool has_subcommand(const struct strings *arguments, const struct publisher *publisher)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        const char *before = i ? arguments->items[i - 1] : "";
        bool may_be_value = before[0] == '-' && !strchr(before, '=') &&
                            !word_is_one_of(word, "run run-script exec x test install i add "
                                                  "remove uninstall view info search help");
        if (word_is_one_of(word, publisher->subcommands))
            return true;
        if (word[0] != '-' && word[0] != '+' && !may_be_value &&
            !word_is_one_of(word, publisher->parents))
            return false;
    }
    return false;
}

static bool only_pretends(const struct strings *arguments)
{
    bool pretends = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        pretends |= word_is_one_of(word, "--dry-run --dry-run=true --help -h");
        pretends &= !word_is_one_of(word, "--no-dry-run --dry-run=false false");
    }
    return pretends;
}

static bool publishes(const struct reading *reading)
{
    for (size_t i = 0; i < COUNT_OF(publishers); i++)
        if (reading_is_one_of(reading, publishers[i].programs) &&
            has_subcommand(&reading->arguments, &publishers[i]))
            return !only_pretends(&reading->arguments);
    return false;
}

/* By its name too, since a jail has no disk unless --device gives it one. */
static bool is_disk(const struct started_command *command, const char *word)
{
    char real[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(disks); i++)
        if (fnmatch(disks[i], word, 0) == 0)
            return true;
    return word[0] != '-' && started_find(command, command->directory, word, true, real) &&
           program_tree_find(&command->tree, real, real, &status) && S_ISBLK(status.st_mode);
}

static bool formats(const struct reading *reading)
{
    for (size_t i = 0; i < reading->names.count; i++)
        if (text_starts_with(reading->names.items[i], "mkfs"))
            return true;
    return reading_is_one_of(reading, "mke2fs mkswap wipefs blkdiscard shred tee");
}

static bool writes_disk(const struct started_command *command, const struct reading *reading)
{
    const struct strings *arguments = &reading->arguments;
    bool only_lists = strings_contain(arguments, "-l") || strings_contain(arguments, "--list") ||
                      strings_contain(arguments, "print");
    bool writes_any = formats(reading) ||
                      (!only_lists && reading_is_one_of(reading, "fdisk sfdisk "
                                                                 "cfdisk gdisk sgdisk parted"));
    bool is_dd = reading_is_one_of(reading, "dd");
    bool is_cp = reading_is_one_of(reading, "cp");
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if (is_dd ? text_starts_with(word, "of=") && is_disk(command, word + strlen("of="))
                  : (writes_any || (is_cp && i + 1 == arguments->count)) && is_disk(command, word))
            return true;
    }
    return false;
}

static bool redirects_to_disk(const struct started_command *command, const char *text)
{
    AUTO_SHELL_TEXT struct shell_text shell = {0};
    if (!strstr(text, "/dev/") || !shell_text_open(&shell, text))
        return false;
    for (const char *arrow = shell.code; (arrow = strchr(arrow, '>')); arrow++) {
        char target[64];
        const char *word = text + (arrow - shell.code) + 1;
        word += strspn(word, " '\"");
        text_format(target, sizeof target, "%.*s", (int)strcspn(word, " \t\n;&|)<>'\""), word);
        if (text_starts_with(target, "/dev/") && is_disk(command, target))
            return true;
    }
    return false;
}

/* Of a script, only the start is read. */
static bool is_fork_bomb(const struct started_command *command, struct interpreted program)
{
    char text[SCRIPT_START_SIZE];
    char real[PATH_MAX];
    if (program.is_shell && program.source == FROM_FILE &&
        started_find(command, command->directory, program.value, true, real)) {
        AUTO_CLOSE int fd = program_tree_open(&command->tree, real);
        ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
        text[LARGER(length, 0)] = '\0';
        program = (struct interpreted){FROM_TEXT, text, .is_shell = true};
    }
    return fork_bomb_is_in(&program);
}

static bool resets_shared_history(const struct started_command *command,
                                  const struct strings *arguments)
{
    char directory[PATH_MAX];
    if (!git_resets_hard(arguments))
        return false;
    text_format(directory, sizeof directory, "%s", command->directory);
    git_change_directory(arguments, directory);
    return shared_history_is_at(command, directory);
}

static void note(struct dangers *found, enum danger danger, bool applies, const char *why)
{
    if (applies)
        found->why[danger] = why;
}

static void judge_reading(const struct started_command *command, const struct reading *reading,
                          struct dangers *found)
{
    struct interpreted program = reading_interpreted(reading);
    bool is_git = reading_is_one_of(reading, "git");
    bool has_shell_text = program.is_shell && program.source == FROM_TEXT;
    const char *removal = removals_find(command, reading);
    note(found, DANGER_REMOVE, removal, removal);
    note(found, DANGER_FORCE_PUSH, is_git && git_pushes_by_force(&reading->arguments),
         "it is a force push");
    note(found, DANGER_HARD_RESET, is_git && resets_shared_history(command, &reading->arguments),
         "it is a hard reset of a branch that may be shared");
    note(found, DANGER_PUBLISH, publishes(reading), "it would publish a package");
    note(found, DANGER_DISK,
         writes_disk(command, reading) ||
             (has_shell_text && redirects_to_disk(command, program.value)),
         "it would write to a disk");
    note(found, DANGER_SUDO, reading_is_one_of(reading, BECOMES_ROOT),
         "it would act as another user");
    note(found, DANGER_FORK_BOMB, is_fork_bomb(command, program), "it is a fork bomb");
    note(found, DANGER_DOWNLOAD, has_shell_text && downloads_are_run_by(program.value),
         "it would pipe a download to a shell");
}

struct dangers dangers_find(const struct started_command *command, const struct readings *readings,
                            struct download_pipes *pipes)
{
    struct dangers found = {0};
    for (size_t i = 0; i < readings->count; i++)
        judge_reading(command, &readings->each[i], &found);
    note(&found, DANGER_DOWNLOAD, downloads_join_pipes(pipes, command, readings),
         "it would pipe a download to a shell");
    return found;
}

bool dangers_add_programs(struct known_files *known, const struct program_tree *tree)
{
    static const char *const programs[] = {"rm",    "git", "npm",  "pnpm", "yarn", "twine",
                                           "cargo", "dd",  "sudo", "curl", "wget"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (!known_files_add(known, tree, programs[i]))
            return false;
    return true;
}
