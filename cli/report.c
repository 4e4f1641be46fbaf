#include "base/fd.h"
#include "cli/logs.h"
#include "cli/page_scope.h"
#include "review/page/page.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_a_log(const char *path)
{
    static const char opening[] = "{\"v\":";
    char start[sizeof opening] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return pread(fd, start, strlen(opening), 0) > 0 && !strcmp(start, opening);
}

/* A workload may have left a link under the name that the report is likely to get. */
static bool save(const struct project *project, const char *given, struct span page,
                 struct error *err)
{
    char path[PATH_MAX];
    if (!strcmp(given, "-"))
        return fd_write_all(STDOUT_FILENO, page.data, page.length) ||
               fail_errno(err, "cannot write the report");
    if (!project_absolute_path(project, given, path, err) ||
        !project_check_links(project, path, NULL, err))
        return false;
    if (holds_a_log(path))
        return fail(err, "%s is an audit log, and is not overwritten", given);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600);
    return (fd >= 0 && fd_write_all(fd, page.data, page.length)) ||
           fail_errno(err, "cannot write %s", given);
}

static bool write_report(struct reader *reader, const struct invocation *invocation,
                         struct error *err)
{
    const char *output = config_value(&invocation->config, OPTION_OUTPUT);
    if (!output)
        return fail(err, "name the page to write, as in `sandy-net report -o report.html`");
    if (!logs_open(reader, invocation, NULL, err))
        return false;
    struct overview *overview = overview_new(reader);
    if (!overview)
        return fail_memory(err);
    AUTO_BUFFER struct buffer data = {.limit = PAGE_MOST_BYTES};
    AUTO_BUFFER struct buffer page = {.limit = PAGE_MOST_BYTES};
    struct view_scope scope;
    page_scope_describe(invocation, &scope);
    overview_update(overview, SIZE_MAX);
    view_write_report(overview, &scope, &data);
    overview_free(overview);
    page_write(buffer_span(&data), &page);
    return reader_check(reader, err) && ((!data.failed && !page.failed) || fail_memory(err)) &&
           save(&invocation->project, output, buffer_span(&page), err);
}

static int report(const struct invocation *invocation)
{
    struct reader reader = {0};
    struct error err;
    bool is_written = write_report(&reader, invocation, &err);
    reader_clear(&reader);
    return command_status(is_written, &err);
}

const struct command command_report = {
    .name = "report",
    .summary = "write the audit log as one HTML page, for a reviewer",
    .usage = "Usage: sandy-net report -o PAGE [OPTIONS] [FILE...]\n\n" LOGS_HELP,
    .settings = SETTINGS_IF_USABLE,
    .run = report,
};
