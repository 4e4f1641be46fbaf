#include "files/git/repository.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/layout.h"

#include <string.h>

enum {
    MOST_TIPS = 4000,
    DEEPEST_REFERENCE = 16,
    LARGEST_FILE = 256 << 20,
};

bool git_repository_find(struct git_repository *repository, const char *path)
{
    char *tree = repository->work_tree;
    for (text_format(tree, PATH_MAX, "%s", path); path_to_parent(tree);) {
        if (!git_layout_redirection(tree, ".git", repository->folder) &&
            !(path_join(repository->folder, tree, ".git") && checked_is_folder(repository->folder)))
            continue;
        if (!git_layout_redirection(repository->folder, "commondir", repository->common_folder))
            memcpy(repository->common_folder, repository->folder, PATH_MAX);
        return true;
    }
    return false;
}

/* Replaces what `content` holds. */
static bool read_in(const char *folder, const char *name, struct buffer *content)
{
    char path[PATH_MAX];
    buffer_clear(content);
    content->limit = LARGEST_FILE;
    AUTO_CLOSE int fd = path_join(path, folder, name) ? folder_open_file(AT_FDCWD, path) : -1;
    return fd >= 0 && fd_read_all(fd, content);
}

/* A line of packed-refs is an id, a space and a name. */
static bool next_packed(struct span *rest, struct git_id *id, struct span *name)
{
    for (struct span line; span_next_word(rest, "\n", &line);) {
        *name = span_from(line, span_find(line, " ") + 1);
        if (git_id_parse(line, id))
            return true;
    }
    return false;
}

bool git_repository_head(const struct git_repository *repository, struct git_id *head)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_in(repository->folder, "HEAD", &content))
        return false;
    if (!span_starts_nocase(buffer_span(&content), "ref:"))
        return git_id_parse(buffer_span(&content), head);
    char branch[PATH_MAX];
    struct span name = span_trim(span_from(buffer_span(&content), strlen("ref:")));
    text_format(branch, sizeof branch, "%.*s", (int)name.length, name.data);
    if (read_in(repository->common_folder, branch, &content))
        return git_id_parse(buffer_span(&content), head);
    if (!read_in(repository->common_folder, "packed-refs", &content))
        return false;
    for (struct span rest = buffer_span(&content); next_packed(&rest, head, &name);)
        if (span_equals(name, branch))
            return true;
    return false;
}

static bool add_loose(const char *folder, const char *name, int depth, struct strings *tips)
{
    char path[PATH_MAX];
    struct git_id id;
    AUTO_BUFFER struct buffer content = {0};
    if (read_in(folder, name, &content))
        return !git_id_parse(buffer_span(&content), &id) || strings_add(tips, id.hex);
    AUTO_FOLDER DIR *below = depth < DEEPEST_REFERENCE && path_join(path, folder, name)
                                 ? folder_open(AT_FDCWD, path)
                                 : NULL;
    for (struct folder_entry entry; tips->count < MOST_TIPS && folder_next(below, &entry);)
        if (!add_loose(path, entry.name, depth + 1, tips))
            return false;
    return true;
}

bool git_repository_tips(const char *common_folder, struct strings *tips)
{
    static const char *const kinds[] = {"HEAD", "refs/heads", "refs/remotes", "refs/tags"};
    AUTO_BUFFER struct buffer packed = {0};
    bool has_packed = read_in(common_folder, "packed-refs", &packed);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!add_loose(common_folder, kinds[i], 0, tips))
            return false;
        struct git_id id;
        struct span name;
        for (struct span rest = buffer_span(&packed);
             has_packed && tips->count < MOST_TIPS && next_packed(&rest, &id, &name);)
            if (span_starts_nocase(name, kinds[i]) && !strings_add(tips, id.hex))
                return false;
    }
    return true;
}

bool git_repository_read_index(const struct git_repository *repository, struct buffer *content)
{
    return read_in(repository->folder, "index", content);
}
