#include "jail/wasi/module.h"

#include "base/exit_status.h"
#include "base/fd.h"

#include <errno.h>
#include <string.h>

bool wasi_is_wasmer(const struct wasi_plan *plan)
{
    return !strcmp(path_basename(plan->runtime), "wasmer");
}

/* Colons part a folder's two names, and neither runtime can escape them. */
bool wasi_can_name(const struct wasi_plan *plan, const char *folder)
{
    return wasi_is_wasmer(plan) ? !strchr(folder, ':')
                                : !strstr(folder, "::") && !text_ends_with(folder, ":");
}

void wasi_plan_transfer(struct codec *codec, struct wasi_plan *plan)
{
    codec_chars(codec, plan->runtime, sizeof plan->runtime);
    codec_chars(codec, plan->cache, sizeof plan->cache);
    CODEC_VALUE(codec, plan->has_network);
    codec_strings(codec, &plan->folders);
}

/* A runtime also takes precompiled machine code, and wasmer the name of a package to download. */
static int check_module(const char *name, char *real, struct error *err)
{
    static const char magic[] = {0, 'a', 's', 'm'};
    char start[sizeof magic];
    AUTO_CLOSE int fd = realpath(name, real) ? open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0) {
        error_set_errno(err, "cannot run %s", name);
        return err->code == ENOENT || err->code == ENOTDIR ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    }
    if (fd_read_exactly(fd, start, sizeof start) && !memcmp(start, magic, sizeof magic))
        return 0;
    error_set(err, "cannot run %s: --backend wasi runs only WebAssembly modules", name);
    return EXIT_NOT_EXECUTABLE;
}

/* Variables are inherited, since every user can read a process's arguments. */
static bool add_for_wasmtime(struct strings *words, const struct wasi_plan *plan,
                             const char *directory)
{
    bool are_added =
        strings_add(words, "-Sinherit-env") &&
        (plan->cache[0] || strings_add(words, "-Ccache=n")) &&
        (!plan->has_network || strings_add(words, "-Sinherit-network,allow-ip-name-lookup"));
    for (size_t i = 0; are_added && i < plan->folders.count; i++)
        are_added = strings_adopt(words, text_new("--dir=%s", plan->folders.items[i]));
    return are_added && (!directory || strings_adopt(words, text_new("--dir=%s::.", directory)));
}

/* It is not given the directory as ".": it would show that, and keep what is written in memory. */
static bool add_for_wasmer(struct strings *words, const struct wasi_plan *plan,
                           const char *directory)
{
    bool are_added = strings_add(words, "--quiet") && strings_add(words, "--forward-host-env") &&
                     strings_adopt(words, plan->cache[0] ? text_new("--cache-dir=%s", plan->cache)
                                                         : strdup("--disable-cache")) &&
                     (!plan->has_network || strings_add(words, "--net"));
    for (size_t i = 0; are_added && i < plan->folders.count; i++)
        are_added = strings_adopt(
            words, text_new("--volume=%s:%s", plan->folders.items[i], plan->folders.items[i]));
    return are_added && (!directory || strings_adopt(words, text_new("--cwd=%s", directory)));
}

int wasi_try_module(const struct wasi_plan *plan, char *const *command, struct error *err)
{
    char module[PATH_MAX];
    char own[PATH_MAX];
    int status = check_module(command[0], module, err);
    if (status)
        return status;
    const char *directory = getcwd(own, sizeof own);
    if (directory && !(path_is_within_any(directory, &plan->folders) && wasi_can_name(plan, own)))
        directory = NULL;
    AUTO_STRINGS struct strings words = {0};
    if (strings_add(&words, plan->runtime) && strings_add(&words, "run") &&
        (wasi_is_wasmer(plan) ? add_for_wasmer : add_for_wasmtime)(&words, plan, directory) &&
        strings_add(&words, "--") && strings_add(&words, module) &&
        strings_add_all(&words, (const char *const *)command + 1))
        execv(plan->runtime, words.items);
    error_set_errno(err, "cannot run %s", plan->runtime);
    return EXIT_REFUSED;
}
