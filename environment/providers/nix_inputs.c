#include "environment/providers/nix_inputs.h"

#include "base/path.h"
#include "conf/document.h"
#include "environment/inputs.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#define STORE "/nix/store/"

static bool is_path_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("._-+/", byte));
}

/* A folder is mostly the project's source, whose content must not count. */
static bool add_named(struct strings *inputs, const char *folder, struct span name,
                      struct error *err)
{
    char path[PATH_MAX];
    struct stat status;
    if (!text_format(path, sizeof path, "%s/%.*s", folder, (int)name.length, name.data))
        return true;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode)
               ? inputs_add_each(inputs, path, "default.nix flake.nix devenv.nix", err)
               : inputs_add(inputs, folder, name, err);
}

static bool follow(struct strings *inputs, const char *file, struct error *err)
{
    char folder[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    text_format(folder, sizeof folder, "%s", file);
    if (!path_to_parent(folder) || !document_read(file, false, &content, &(struct error){0}))
        return true;
    for (struct span rest = buffer_span(&content); rest.length;) {
        struct span word = {rest.data, 0};
        while (word.length < rest.length && is_path_byte(rest.data[word.length]))
            word.length++;
        if ((span_starts_nocase(word, "./") || span_starts_nocase(word, "../")) &&
            !add_named(inputs, folder, word, err))
            return false;
        rest = span_from(rest, LARGER(word.length, 1));
    }
    return true;
}

bool nix_inputs_follow(struct strings *inputs, struct error *err)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = input_path(inputs->items[i]);
        bool names_files = text_ends_with(path, ".nix") || text_ends_with(path, "/devenv.yaml");
        if (names_files && !text_starts_with(path, STORE) && !follow(inputs, path, err))
            return false;
    }
    return true;
}

bool nix_inputs_renew_lock(struct strings *inputs, const char *folder, const char *name,
                           struct error *err)
{
    char path[PATH_MAX];
    for (size_t i = inputs->count; path_join(path, folder, name) && i-- > 0;)
        if (!strcmp(input_path(inputs->items[i]), path))
            strings_remove(inputs, i);
    return inputs_add(inputs, folder, span_of(name), err);
}

bool nix_inputs_add_store_paths(struct strings *inputs, struct span list, struct error *err)
{
    for (struct span entry; span_next_word(&list, ":", &entry);) {
        if (!span_starts_nocase(entry, STORE))
            continue;
        entry.length = strlen(STORE) + span_find(span_from(entry, strlen(STORE)), "/");
        if (!inputs_add(inputs, "", entry, err))
            return false;
    }
    return true;
}
