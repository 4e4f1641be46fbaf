#include "environment/session/state.h"

#include "base/fd.h"
#include "environment/list_file.h"

bool session_state_begin(struct session_state *state, struct error *err)
{
    text_format(state->folder, sizeof state->folder, "/tmp/sandy-session.XXXXXX");
    return mkdtemp(state->folder) || fail_errno(err, "cannot make a folder in /tmp");
}

bool session_state_write(const struct session_state *state, struct error *err)
{
    char *directory[] = {(char *)state->directory, NULL};
    AUTO_CLOSE int folder = open(state->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return (folder >= 0 && list_file_write(folder, "directory", &(struct strings){directory, 1}) &&
            list_file_write(folder, "base", &state->base) &&
            list_file_write(folder, "variables", &state->loaded.variables) &&
            list_file_write(folder, "inputs", &state->loaded.inputs)) ||
           fail_errno(err, "cannot write in %s", state->folder);
}

bool session_state_read(struct session_state *state, const char *path, struct error *err)
{
    AUTO_STRINGS struct strings directory = {0};
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    text_format(state->folder, sizeof state->folder, "%s", path);
    return (folder >= 0 && list_file_read(folder, "directory", &directory) && directory.count &&
            text_format(state->directory, sizeof state->directory, "%s", directory.items[0]) &&
            list_file_read(folder, "base", &state->base) &&
            list_file_read(folder, "variables", &state->loaded.variables) &&
            list_file_read(folder, "inputs", &state->loaded.inputs)) ||
           fail_errno(err, "cannot read this session's state in %s", path);
}

bool session_state_add_file(const struct session_state *state, const char *name,
                            struct span content, struct error *err)
{
    char path[PATH_MAX];
    return (path_join(path, state->folder, name) && file_create(AT_FDCWD, path, 0600, content)) ||
           fail_errno(err, "cannot write %s in %s", name, state->folder);
}

void session_state_clear(struct session_state *state)
{
    strings_clear(&state->base);
    loaded_clear(&state->loaded);
}
