#include "environment/cache.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/path.h"
#include "environment/inputs.h"
#include "environment/list_file.h"
#include "environment/nix_store.h"
#include "environment/variables.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

/* An entry is the inputs, an empty string, the result, and this. A crash may cut one short. */
static const char last_item[] = "end of format 1";

bool cache_locate(const struct span *key, size_t count, const char *suffix, char *path,
                  struct error *err)
{
    char digest[DIGEST_TEXT_SIZE];
    const char *home = getenv("HOME");
    digest_text(key, count, digest);
    if (!path_join(path, home && home[0] == '/' ? home : "/tmp", ".cache/sandy-net") ||
        !path_make_folders(path, 0700, &(struct error){0}) || access(path, W_OK) < 0) {
        text_format(path, PATH_MAX, "/tmp/sandy-cache");
        if (!path_make_folders(path, 0700, err))
            return false;
    }
    return text_append(path, PATH_MAX, "/%.32s%s", digest, suffix) ||
           fail(err, "the path of the cache is too long");
}

int cache_lock(const char *path, const char *awaited)
{
    AUTO_FREE char *name = text_new("%s.lock", path);
    int lock = name ? open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return lock;
    notice("waiting for another session, which is busy with %s", awaited);
    while (flock(lock, LOCK_EX) < 0 && errno == EINTR)
        continue;
    return lock;
}

/* A start that has the environment already, from a shell outside, would show too few changes. */
static bool locate_entry(const struct evaluation *evaluation, char *path, struct error *err)
{
    const char *loaded = variables_get(evaluation->variables, span_of("DIRENV_DIR"));
    bool is_in_nix_shell = variables_get(evaluation->variables, span_of("IN_NIX_SHELL"));
    AUTO_FREE char *key =
        text_new("%s\n%s\n%s\n%d %d %d", evaluation->provider->name, evaluation->folder,
                 evaluation->source, loaded != NULL, is_in_nix_shell, nix_store_is_own());
    return key ? cache_locate((const struct span[]){span_of(key)}, 1, "", path, err)
               : fail_memory(err);
}

static void clear(struct evaluation *evaluation)
{
    strings_clear(&evaluation->inputs);
    strings_clear(&evaluation->result);
}

static bool read_entry(const char *path, struct evaluation *evaluation)
{
    AUTO_STRINGS struct strings items = {0};
    struct strings *part = &evaluation->inputs;
    clear(evaluation);
    bool is_read = list_file_read(AT_FDCWD, path, &items) && items.count > 1 &&
                   !strcmp(items.items[items.count - 1], last_item);
    for (size_t i = 0; is_read && i + 1 < items.count; i++)
        if (part == &evaluation->inputs && !items.items[i][0])
            part = &evaluation->result;
        else
            is_read = strings_add(part, items.items[i]);
    if (!is_read)
        clear(evaluation);
    return is_read;
}

static void write_entry(const char *path, const struct evaluation *evaluation)
{
    AUTO_STRINGS struct strings items = {0};
    if (!variables_copy(&items, &evaluation->inputs) || !strings_add(&items, "") ||
        !variables_copy(&items, &evaluation->result) || !strings_add(&items, last_item) ||
        !list_file_write(AT_FDCWD, path, &items))
        notice("cannot cache the environment in %s: %s", path, strerror(errno));
}

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    const struct provider *provider = evaluation->provider;
    char program[PATH_MAX];
    if (provider->program && !path_find_program(provider->program, program))
        return inputs_add(&evaluation->inputs, evaluation->folder, span_of(evaluation->source),
                          err) &&
               fail(err, "it needs %s, which is not on the jail's PATH", provider->program);
    notice("evaluating %s with %s, in the jail", evaluation->source,
           provider->program ? provider->program : "sandy-net");
    if (provider->may_use_nix)
        nix_store_import_host(evaluation->variables);
    return provider->evaluate(evaluation, err);
}

static enum cache_outcome renew(const char *path, struct evaluation *evaluation, bool has_entry,
                                struct error *err)
{
    AUTO_STRINGS struct strings old_inputs = evaluation->inputs;
    AUTO_STRINGS struct strings old_result = evaluation->result;
    evaluation->inputs = evaluation->result = (struct strings){0};
    if (evaluate(evaluation, err)) {
        write_entry(path, evaluation);
        return CACHE_RENEWED;
    }
    strings_clear(&evaluation->result);
    return inputs_add_anew(&evaluation->inputs, &old_inputs, err) && has_entry &&
                   variables_copy(&evaluation->result, &old_result)
               ? CACHE_OUTDATED
               : CACHE_FAILED;
}

enum cache_outcome cache_obtain(struct evaluation *evaluation, bool renews, struct error *err)
{
    char path[PATH_MAX];
    if (!locate_entry(evaluation, path, err))
        return CACHE_FAILED;
    if (!renews && read_entry(path, evaluation) && !inputs_find_changed(&evaluation->inputs))
        return CACHE_HIT;
    int lock = cache_lock(path, evaluation->source);
    bool has_entry = read_entry(path, evaluation);
    enum cache_outcome outcome = !renews && has_entry && !inputs_find_changed(&evaluation->inputs)
                                     ? CACHE_HIT
                                     : renew(path, evaluation, has_entry, err);
    fd_close(&lock);
    return outcome;
}
