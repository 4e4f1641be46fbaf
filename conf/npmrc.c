#include "conf/npmrc.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

bool npmrc_locate(const struct project *project, char *path)
{
    const char *moved = getenv("npm_config_userconfig");
    moved = moved ? moved : getenv("NPM_CONFIG_USERCONFIG");
    if (moved && *moved)
        return project_absolute_path(project, moved, path, &(struct error){0});
    return project->home[0] && path_join(path, project->home, ".npmrc");
}

bool npmrc_counts(const struct project *project, const char *path, const char *real)
{
    bool is_in_project = path_is_within(real, project->workspace) &&
                         !path_is_within(project->home, project->workspace);
    return !is_in_project && project_check_links(project, path, NULL, &(struct error){0});
}

bool npmrc_read(const struct project *project, struct buffer *content, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (!npmrc_locate(project, path))
        return true;
    if (!path_resolve(path, real, NULL))
        return errno == ENOENT || errno == ENOTDIR || fail_errno(err, "cannot read %s", path);
    if (!npmrc_counts(project, path, real))
        return true;
    return file_read(AT_FDCWD, real, content) || fail_errno(err, "cannot read %s", path);
}

static struct span unquote(struct span text)
{
    text = span_trim(text);
    if (span_find(text, "\"'") > 0 || !text.length)
        return span_trim((struct span){text.data, span_find(text, ";#")});
    char quote[] = {text.data[0], '\0'};
    text = span_from(text, 1);
    return (struct span){text.data, span_find(text, quote)};
}

static bool ends_with(struct span text, const char *ending)
{
    return span_equals(span_from(text, text.length - SMALLER(text.length, strlen(ending))), ending);
}

bool npmrc_next_login(struct span *rest, struct npmrc_login *login)
{
    if (span_starts_nocase(*rest, "\xef\xbb\xbf"))
        *rest = span_from(*rest, 3);
    for (struct span line; span_next_word(rest, "\r\n", &line);) {
        size_t equals = span_find(line, "=");
        struct span key = unquote((struct span){line.data, equals});
        *login = (struct npmrc_login){key, span_from(key, 2), unquote(span_from(line, equals + 1)),
                                      span_of(""), ends_with(key, ":_password")};
        if (!span_starts_nocase(key, "//") ||
            !(login->is_base64 || ends_with(key, ":_authToken") || ends_with(key, ":_auth")))
            continue;
        while (login->host.data[--login->host.length] != ':')
            continue;
        login->host.length = span_find(login->host, "/");
        if (span_starts_nocase(login->value, "${")) {
            login->variable = span_from(login->value, 2);
            login->variable.length = span_find(login->variable, "?:-}");
        }
        return true;
    }
    return false;
}
