#include "conf/project_trust.h"

#include "base/digest.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char json_name[] = ".sandy/config.json";
static const char rules_name[] = ".sandy/network.conf";

enum {
    RECORD_SIZE = 80
};

/* The record is "sha256 DIGEST" and a newline; the digest covers the path and both files. */
static void make_record(const struct project_settings *settings, const struct project *project,
                        char *record)
{
    char lengths[48];
    char digest[DIGEST_TEXT_SIZE];
    text_format(lengths, sizeof lengths, "%zu %zu ", buffer_length(&settings->json),
                buffer_length(&settings->rules));
    const struct span parts[] = {span_of(lengths), buffer_span(&settings->json),
                                 buffer_span(&settings->rules), span_of(project->workspace)};
    digest_text(parts, COUNT_OF(parts), digest);
    text_format(record, RECORD_SIZE, "sha256 %s\n", digest);
}

static bool is_approved(const struct project_settings *settings, const struct project *project)
{
    char path[PATH_MAX];
    char record[RECORD_SIZE];
    AUTO_BUFFER struct buffer stored = {0};
    make_record(settings, project, record);
    return path_join(path, project->folder, "trust") && file_read(AT_FDCWD, path, &stored) &&
           span_equals(buffer_span(&stored), record);
}

static bool load_file(struct project_settings *settings, const struct project *project,
                      const char *name, struct buffer *content, struct error *err)
{
    char path[PATH_MAX];
    if (!path_join(path, project->workspace, name))
        return fail_errno(err, "cannot read %s", name);
    if (!document_read(path, false, content, err))
        return (err->code == ENOENT || err->code == ENOTDIR) && lstat(path, &(struct stat){0}) < 0;
    return document_parse(&settings->config, name, buffer_span(content), &settings->remarks, err);
}

void project_settings_describe(const struct project_settings *settings, struct buffer *out)
{
    out->limit = 8 * DOCUMENT_MOST_BYTES;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool only_restricts = id == OPTION_DENY || id == OPTION_HIDE || id == OPTION_PROTECT;
        for (size_t i = 0; !only_restricts && i < settings->config.settings[id].count; i++) {
            buffer_add_text(out, "  ");
            config_describe(id, &settings->config.settings[id].items[i], out);
        }
    }
    for (size_t i = 0; i < settings->remarks.count; i++) {
        char shown[1024];
        buffer_format(out, "  %s\n",
                      text_escape(shown, sizeof shown, settings->remarks.items[i],
                                  strlen(settings->remarks.items[i])));
    }
}

bool project_settings_load(struct project_settings *settings, const struct project *project,
                           struct error *err)
{
    *settings = (struct project_settings){0};
    char folder[PATH_MAX];
    if (path_join(folder, project->workspace, ".sandy") && !strcmp(folder, project->state))
        return true; /* these are the user's own settings */
    if (!load_file(settings, project, json_name, &settings->json, err) ||
        !load_file(settings, project, rules_name, &settings->rules, err))
        return false;
    AUTO_BUFFER struct buffer grants = {0};
    project_settings_describe(settings, &grants);
    settings->is_approved = buffer_length(&settings->json) + buffer_length(&settings->rules) &&
                            is_approved(settings, project);
    settings->needs_approval = (buffer_length(&grants) || grants.failed) && !settings->is_approved;
    return true;
}

bool project_settings_approve(const struct project_settings *settings,
                              const struct project *project, struct error *err)
{
    char path[PATH_MAX];
    char record[RECORD_SIZE];
    make_record(settings, project, record);
    if (!path_make_folders(project->folder, 0700, err))
        return false;
    AUTO_CLOSE int fd = path_join(path, project->folder, "trust")
                            ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)
                            : -1;
    return (fd >= 0 && fd_write_all(fd, record, strlen(record))) ||
           fail_errno(err, "cannot write %s", path);
}

/* The approval is made from the bytes in memory, so a change made meanwhile gets none. */
static bool append(struct project_settings *settings, const struct project *project,
                   struct span lines, struct error *err)
{
    struct span before = buffer_span(&settings->rules);
    if (settings->needs_approval)
        return fail(err, "this project's .sandy is not trusted, so nothing is added to it; see "
                         "`sandy-net trust`");
    if (memchr(before.data, '\0', before.length))
        return fail(err, "%s is in UTF-16; save it as UTF-8 to have rules added", rules_name);
    if (before.length && before.data[before.length - 1] != '\n')
        buffer_add_u8(&settings->rules, '\n');
    buffer_add_span(&settings->rules, lines);
    struct span added = span_from(buffer_span(&settings->rules), before.length);

    AUTO_CLOSE int workspace = open(project->workspace, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int folder =
        mkdirat(workspace, ".sandy", 0777) < 0 && errno != EEXIST
            ? -1
            : openat(workspace, ".sandy", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_CLOSE int fd = folder < 0
                            ? -1
                            : openat(folder, path_basename(rules_name),
                                     O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0 || settings->rules.failed || !fd_write_all(fd, added.data, added.length))
        return fail_errno(err, "cannot write %s", rules_name);
    return project_settings_approve(settings, project, err);
}

bool project_settings_append(const struct project *project, struct span lines, struct error *err)
{
    struct project_settings settings;
    bool appended =
        project_settings_load(&settings, project, err) && append(&settings, project, lines, err);
    project_settings_clear(&settings);
    return appended;
}

void project_settings_clear(struct project_settings *settings)
{
    buffer_clear(&settings->json);
    buffer_clear(&settings->rules);
    config_clear(&settings->config);
    strings_clear(&settings->remarks);
}
