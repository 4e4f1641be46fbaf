#include "files/file_inputs.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/system.h"

#include <pwd.h>
#include <string.h>

/* The file comes first, because getpwuid may have to ask a directory service. */
static void find_passwd_line(struct file_inputs *inputs)
{
    char id[32];
    text_format(id, sizeof id, ":x:%u:", inputs->user);
    AUTO_BUFFER struct buffer content = {0};
    if (!file_read(AT_FDCWD, "/etc/passwd", &content) ||
        memmem(buffer_span(&content).data, buffer_length(&content), id, strlen(id)))
        return;
    const struct passwd *user = getpwuid(inputs->user);
    if (user)
        text_format(inputs->passwd_line, sizeof inputs->passwd_line, "%s%s%u::%s:%s", user->pw_name,
                    id, user->pw_gid, user->pw_dir, user->pw_shell);
}

bool file_inputs_read(struct file_inputs *inputs, const struct config *config,
                      const struct project *project, struct file_backend backend, struct error *err)
{
    *inputs = (struct file_inputs){
        .config = config,
        .project = project,
        .backend = backend,
        .environment = environ,
        .user = getuid(),
        .effective_user = geteuid(),
    };
    gethostname(inputs->host_name, sizeof inputs->host_name - 1);
    checked_begin(CHECKED_EXCEPT_DEAD_MOUNTS);
    if (backend.can_mount)
        find_passwd_line(inputs);
    if (!path_join(inputs->home_layer, project_home_layers(project), "home/0") ||
        !path_join(inputs->workspace_layer, project->folder, "overlay"))
        return fail(err, "the path of the state folder is too long");
    return checked_all_answered(err);
}

void file_inputs_add_stores(struct file_inputs *inputs, const struct stores *stores)
{
    inputs->stores = stores;
    if (!stores_find_javas(inputs->java_store))
        inputs->java_store[0] = '\0';
}

const char *file_inputs_variable(const struct file_inputs *inputs, const char *name)
{
    for (char *const *variable = inputs->environment; variable && *variable; variable++)
        if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    return NULL;
}
