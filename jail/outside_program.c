#include "jail/outside_program.h"

bool outside_program_is_untrusted(const struct file_plan *files, const char *path)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (path[0] != '/')
        return true;
    path_resolve(path, real, &links);
    for (size_t i = 0; i < links.count; i++)
        if (file_plan_is_untrusted(files, links.items[i]))
            return true;
    return file_plan_is_untrusted(files, real);
}

bool outside_program_check(const struct file_plan *files, const char *path, struct error *err)
{
    if (!outside_program_is_untrusted(files, path))
        return true;
    error_set(err, "%s is first on PATH, but a jail may have written it", path);
    return fail_advising(err, "Use a %s from outside the workspace and the writable paths.",
                         path_basename(path));
}
