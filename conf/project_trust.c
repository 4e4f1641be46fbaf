#include "conf/project_trust.h"

#include "base/atomic_file.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/file_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char json_name[] = ".sandy/config.json";
static const char rules_name[] = ".sandy/network.conf";

enum {
    RECORD_SIZE = 80
};

/* The record is "sha256 DIGEST" and a newline; the digest covers the path and both files. */
static void make_record(const struct project_settings *settings, char *record)
{
    char lengths[48];
    char digest[DIGEST_TEXT_SIZE];
    text_format(lengths, sizeof lengths, "%zu %zu ", buffer_length(&settings->json),
                buffer_length(&settings->rules));
    const struct span parts[] = {span_of(lengths), buffer_span(&settings->json),
                                 buffer_span(&settings->rules), span_of(settings->owner)};
    digest_text(parts, COUNT_OF(parts), digest);
    text_format(record, RECORD_SIZE, "sha256 %s\n", digest);
}

bool project_settings_locate_record(const struct project *project, const char *owner, char *path)
{
    return project_state_folder(project, owner, path) && path_append(path, "trust");
}

static bool is_approved(const struct project_settings *settings, const struct project *project)
{
    char path[PATH_MAX];
    char record[RECORD_SIZE];
    AUTO_BUFFER struct buffer stored = {0};
    make_record(settings, record);
    return project_settings_locate_record(project, settings->owner, path) &&
           file_broker_read(path, &stored) && span_equals(buffer_span(&stored), record);
}

static bool load_file(struct project_settings *settings, const struct project *project,
                      const char *name, struct buffer *content, struct error *err)
{
    char path[PATH_MAX];
    char shown[PATH_MAX];
    if (!path_join(path, settings->owner, name) ||
        !project_relative_path(project, settings->owner, name, shown))
        return fail_errno(err, "cannot read %s", name);
    if (!document_read(path, false, content, err))
        return (err->code == ENOENT || err->code == ENOTDIR) && lstat(path, &(struct stat){0}) < 0;
    return document_parse(&settings->config, shown, buffer_span(content), &settings->remarks, err);
}

void project_settings_describe(const struct project_settings *settings, struct buffer *out)
{
    out->limit = 8 * DOCUMENT_MOST_BYTES;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        for (size_t i = 0; !option_only_restricts(id) && i < settings->config.settings[id].count;
             i++) {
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
                           const char *owner, struct error *err)
{
    *settings = (struct project_settings){0};
    text_format(settings->owner, sizeof settings->owner, "%s", owner);
    if (!project_relative_path(project, owner, ".sandy", settings->name))
        return fail_errno(err, "cannot read the settings in %s", owner);
    char folder[PATH_MAX];
    if (path_join(folder, owner, ".sandy") && !strcmp(folder, project->state))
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
    make_record(settings, record);
    return project_make_state_folder(project, settings->owner, err) &&
           ((project_settings_locate_record(project, settings->owner, path) &&
             atomic_file_write_path(path, 0600, span_of(record))) ||
            fail_errno(err, "cannot write %s", path));
}

static void find_rules_owner(const struct project *project, char *owner)
{
    char path[PATH_MAX];
    text_format(owner, PATH_MAX, "%s", project->directory);
    while (strlen(owner) > strlen(project->workspace) &&
           !(path_join(path, owner, ".sandy") && access(path, F_OK) == 0))
        path_to_parent(owner);
}

const char *project_rules_name(const struct project *project, char out[PATH_MAX])
{
    char owner[PATH_MAX];
    find_rules_owner(project, owner);
    if (!project_relative_path(project, owner, rules_name, out))
        text_format(out, PATH_MAX, "%s", rules_name);
    return out;
}

static bool write_without_links(const char *owner, const char *name, struct span content)
{
    AUTO_CLOSE int parent = open(owner, O_PATH | O_CLOEXEC);
    bool is_new = mkdirat(parent, ".sandy", 0777) == 0;
    AUTO_CLOSE int folder =
        !is_new && errno != EEXIST
            ? -1
            : openat(parent, ".sandy", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0 && atomic_file_write(folder, path_basename(name), 0666, content))
        return true;
    int cause = errno;
    if (is_new)
        unlinkat(parent, ".sandy", AT_REMOVEDIR);
    errno = cause;
    return false;
}

/* A clone's symlink could lead to any file, so it is followed only to rules that were approved. */
static bool write_rules(const struct project_settings *settings, bool had_rules, struct error *err)
{
    char path[PATH_MAX];
    struct span rules = buffer_span(&settings->rules);
    bool follows_links = settings->is_approved && had_rules;
    if (follows_links ? path_join(path, settings->owner, rules_name) &&
                            atomic_file_write_path(path, 0666, rules)
                      : write_without_links(settings->owner, rules_name, rules))
        return true;
    if (errno == ELOOP || errno == ENOTDIR)
        return fail(err,
                    "cannot write %s/network.conf: only a plain file, or a symlink to rules that "
                    "you have approved, is changed",
                    settings->name);
    return fail_errno(err, "cannot write %s/network.conf", settings->name);
}

static bool write_json(struct project_settings *settings, struct span json, struct error *err)
{
    if (!json.length || buffer_length(&settings->json))
        return true;
    buffer_add_span(&settings->json, json);
    return (!settings->json.failed && write_without_links(settings->owner, json_name, json)) ||
           fail_errno(err, "cannot write %s/config.json", settings->name);
}

/* The approval is made from the bytes in memory, so a change made meanwhile gets none. */
static bool append(struct project_settings *settings, const struct project *project,
                   struct span lines, struct span json, struct error *err)
{
    struct span before = buffer_span(&settings->rules);
    if (settings->needs_approval)
        return fail(err,
                    "this project's %s is not trusted, so nothing is added to it; see "
                    "`sandy-net trust`",
                    settings->name);
    if (memchr(before.data, '\0', before.length))
        return fail(err, "%s/network.conf is in UTF-16; save it as UTF-8 to have rules added",
                    settings->name);
    if (before.length && before.data[before.length - 1] != '\n')
        buffer_add_u8(&settings->rules, '\n');
    buffer_add_span(&settings->rules, lines);
    if (settings->rules.failed)
        return fail(err, "%s/network.conf would be larger than 16 MiB, or memory ran out",
                    settings->name);
    return write_rules(settings, before.length > 0, err) && write_json(settings, json, err) &&
           (project_settings_approve(settings, project, err) ||
            fail_advising(err, "The rules were added. Approve them with `sandy-net trust`."));
}

/* So that two commands that add rules at once keep each other's. Some file systems cannot lock. */
static int lock_approvals(const struct project *project)
{
    char path[PATH_MAX];
    int fd = path_join(path, project->state, "sandboxes")
                 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : -1;
    while (fd >= 0 && flock(fd, LOCK_EX) < 0 && errno == EINTR)
        continue;
    return fd;
}

bool project_settings_start(const struct project *project, struct span lines, struct span json,
                            struct error *err)
{
    char owner[PATH_MAX];
    find_rules_owner(project, owner);
    if (!project_make_state_folder(project, owner, err))
        return false;
    int lock = lock_approvals(project);
    struct project_settings settings;
    bool appended = project_settings_load(&settings, project, owner, err) &&
                    append(&settings, project, lines, json, err);
    project_settings_clear(&settings);
    fd_close(&lock);
    return appended;
}

bool project_settings_append(const struct project *project, struct span lines, struct error *err)
{
    return project_settings_start(project, lines, span_of(""), err);
}

void project_settings_clear(struct project_settings *settings)
{
    buffer_clear(&settings->json);
    buffer_clear(&settings->rules);
    config_clear(&settings->config);
    strings_clear(&settings->remarks);
}
