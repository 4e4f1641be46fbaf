#include "environment/inputs.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <string.h>

enum {
    MOST_HASHED_BYTES = 32 << 20 /* a larger file counts by its size and time */
};

static void describe_folder(const char *path, struct buffer *content)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FOLDER DIR *folder = opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry) && strings_add(&names, entry.name);)
        continue;
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        buffer_format(content, "%s/", names.items[i]);
}

/* Only regular files are opened, since opening a FIFO or a device has effects. */
static void digest_file(const char *path, char digest[DIGEST_TEXT_SIZE])
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_HASHED_BYTES};
    struct stat status = {0};
    char kind[64];
    bool is_read = stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
                   (status.st_size < MOST_HASHED_BYTES && file_read(AT_FDCWD, path, &content));
    if (S_ISDIR(status.st_mode))
        describe_folder(path, &content);
    text_format(kind, sizeof kind, "%o %lld %lld:", (unsigned)(status.st_mode & S_IFMT),
                is_read ? 0 : (long long)status.st_size, is_read ? 0 : (long long)status.st_mtime);
    digest_text((const struct span[]){span_of(kind), buffer_span(&content)}, 2, digest);
}

const char *input_path(const char *input)
{
    const char *space = strchr(input, ' ');
    return space ? space + 1 : "";
}

bool inputs_add(struct strings *inputs, const char *folder, struct span name, struct error *err)
{
    char path[PATH_MAX];
    char digest[DIGEST_TEXT_SIZE];
    if (!text_format(path, sizeof path, "%s/%.*s", span_starts_nocase(name, "/") ? "" : folder,
                     (int)name.length, name.data))
        return true;
    path_normalise(path);
    for (size_t i = 0; i < inputs->count; i++)
        if (!strcmp(input_path(inputs->items[i]), path))
            return true;
    if (inputs->count == INPUTS_MOST)
        return fail(err, "it depends on more than %d files, which is the limit", INPUTS_MOST);
    digest_file(path, digest);
    return strings_adopt(inputs, text_new("%s %s", digest, path)) || fail_memory(err);
}

bool inputs_add_each(struct strings *inputs, const char *folder, const char *names,
                     struct error *err)
{
    struct span name;
    for (struct span rest = span_of(names); span_next_word(&rest, " ", &name);)
        if (!inputs_add(inputs, folder, name, err))
            return false;
    return true;
}

bool inputs_add_anew(struct strings *inputs, const struct strings *others, struct error *err)
{
    for (size_t i = 0; i < others->count; i++)
        if (!inputs_add(inputs, "", span_of(input_path(others->items[i])), err))
            return false;
    return true;
}

const char *inputs_find_changed(const struct strings *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        char digest[DIGEST_TEXT_SIZE];
        digest_file(input_path(inputs->items[i]), digest);
        if (!text_starts_with(inputs->items[i], digest))
            return input_path(inputs->items[i]);
    }
    return NULL;
}
