#include "supervisor/pac_file.h"

#include "base/fd.h"
#include "conf/pac_setting.h"
#include "jail/pac_process.h"

#include <errno.h>
#include <sys/wait.h>

static bool read_script(const char *given, const struct project *project, struct buffer *script,
                        struct error *err)
{
    char path[PATH_MAX];
    if (!project_absolute_path(project, given, path, err))
        return false;
    script->limit = PAC_MOST_SCRIPT_BYTES;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd >= 0 && fd_read_all(fd, script))
        return true;
    return errno == EFBIG ? fail(err, "%s is larger than 4 MiB", path)
                          : fail_errno(err, "cannot read %s", path);
}

bool pac_file_open(struct pac_file *file, const struct config *config,
                   const struct project *project, struct error *err)
{
    const char *location = config_value(config, OPTION_UPSTREAM_PAC);
    if (!pac_setting_is_on(location))
        return true;
    const char *path = pac_setting_path(location);
    file->source = (struct pac_source){.location = location, .is_file = path, .starter = -1};
    if (path && !read_script(path, project, &file->source.script, err))
        return fail_within(err, "--upstream-pac");
    return (file->source.starter = pac_process_start(&file->starter, err)) >= 0;
}

void pac_file_close(struct pac_file *file)
{
    if (!file->source.location)
        return;
    fd_close(&file->source.starter);
    while (file->starter > 0 && waitpid(file->starter, NULL, 0) < 0 && errno == EINTR)
        continue;
    buffer_clear(&file->source.script);
    *file = (struct pac_file){0};
}
