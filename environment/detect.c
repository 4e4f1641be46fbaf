#include "environment/detect.h"

#include "base/fd.h"
#include "base/folder.h"
#include "conf/document.h"

#include <string.h>

struct candidate {
    const char *file;
    const struct provider *provider;
};

/* In the order of preference. */
static const struct candidate candidates[] = {
    {"devenv.nix", &provider_devenv},
    {"flake.nix", &provider_nix},
    {"shell.nix", &provider_nix},
    {".envrc", &provider_direnv},
    {".devcontainer/devcontainer.json", &provider_devcontainer},
    {".devcontainer.json", &provider_devcontainer},
};

static bool read_envrc(const char *folder, struct buffer *content)
{
    char path[PATH_MAX];
    return path_join(path, folder, ".envrc") &&
           document_read(path, false, content, &(struct error){0});
}

bool detect_may_use_nix(const struct detected *detected)
{
    static const char *const signs[] = {"nix", "flake", "devenv", "source_"};
    AUTO_BUFFER struct buffer content = {0};
    if (detected->provider != &provider_direnv || !read_envrc(detected->folder, &content))
        return detected->provider && detected->provider->may_use_nix;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (memmem(buffer_span(&content).data, buffer_length(&content), signs[i], strlen(signs[i])))
            return true;
    return false;
}

bool detect_envrc_uses_nix(const char *folder)
{
    static const char *const starts[] = {"use flake", "use nix", "use devenv",
                                         "use_flake", "use_nix", "use_devenv"};
    AUTO_BUFFER struct buffer content = {0};
    if (!read_envrc(folder, &content))
        return false;
    struct span line;
    for (struct span rest = buffer_span(&content); span_next_word(&rest, "\r\n", &line);)
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            if (span_starts_nocase(line, starts[i]) &&
                !span_find(span_from(line, strlen(starts[i])), " \t"))
                return true;
    return false;
}

static bool is_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return path_join(path, folder, name) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* One whose tool is installed wins. So does an .envrc that loads the flake, and may add to it. */
static int rank(const char *folder, const struct provider *provider)
{
    char program[PATH_MAX];
    if (provider->program && !path_find_program(provider->program, program))
        return 1;
    return provider == &provider_direnv && detect_envrc_uses_nix(folder) ? 3 : 2;
}

static void pass_over(struct detected *detected, const char *file)
{
    text_append(detected->others, sizeof detected->others, "%s%s", detected->others[0] ? ", " : "",
                file);
}

static void consider(struct detected *detected, struct candidate candidate, const char *choice)
{
    if ((strcmp(choice, "auto") != 0 && strcmp(choice, candidate.provider->name) != 0) ||
        !is_file(detected->folder, candidate.file))
        return;
    if (detected->provider &&
        rank(detected->folder, candidate.provider) <= rank(detected->folder, detected->provider)) {
        pass_over(detected, candidate.file);
        return;
    }
    if (detected->provider)
        pass_over(detected, detected->file);
    detected->provider = candidate.provider;
    text_format(detected->file, sizeof detected->file, "%s", candidate.file);
}

static void consider_named_containers(struct detected *detected, const char *choice)
{
    char path[PATH_MAX];
    AUTO_STRINGS struct strings files = {0};
    AUTO_FOLDER DIR *folder =
        path_join(path, detected->folder, ".devcontainer") ? opendir(path) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!strings_adopt(&files, text_new(".devcontainer/%s/devcontainer.json", entry.name)))
            return;
    strings_sort(&files);
    for (size_t i = 0; i < files.count; i++)
        consider(detected, (struct candidate){files.items[i], &provider_devcontainer}, choice);
}

bool detect_environment(const char *choice, const char *directory, const char *workspace,
                        struct detected *detected, struct error *err)
{
    *detected = (struct detected){0};
    text_format(detected->folder, PATH_MAX, "%s",
                path_is_within(directory, workspace) ? directory : workspace);
    do {
        for (size_t i = 0; i < COUNT_OF(candidates); i++)
            consider(detected, candidates[i], choice);
        consider_named_containers(detected, choice);
    } while (!detected->provider && strcmp(detected->folder, workspace) != 0 &&
             path_to_parent(detected->folder));
    if (detected->provider || !strcmp(choice, "auto") || !strcmp(choice, "none"))
        return true;
    error_set(err, "--environment %s: this project has none of:", choice);
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (!strcmp(choice, candidates[i].provider->name))
            text_append(err->text, sizeof err->text, " %s", candidates[i].file);
    return false;
}
