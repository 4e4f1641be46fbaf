#include "ca/ca_source.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/stat.h>

bool ca_source_lasting(const struct project *project, struct ca_files *files, struct error *err)
{
    return (path_join(files->certificate, project->state, "ca/ca.pem") &&
            path_join(files->key, project->state, "ca/ca.key")) ||
           fail(err, "the path of the state folder is too long");
}

static bool read_whole(const char *path, struct buffer *content, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return (fd >= 0 && fd_read_all(fd, content)) || fail_errno(err, "cannot read %s", path);
}

struct authority *ca_source_read(const struct ca_files *files, struct error *err)
{
    AUTO_BUFFER struct buffer certificates = {0};
    AUTO_BUFFER struct buffer key = {0};
    if (!read_whole(files->certificate, &certificates, err) || !read_whole(files->key, &key, err))
        return NULL;
    return authority_parse((struct authority_source){buffer_span(&certificates), buffer_span(&key),
                                                     files->certificate, files->key},
                           err);
}

static bool find_named(const struct config *config, const struct project *project,
                       struct ca_files *files, struct error *err)
{
    const char *certificate = config_value(config, OPTION_CA_CERT);
    const char *key = config_value(config, OPTION_CA_KEY);
    if (!certificate || !key)
        return fail(err, "--ca-cert and --ca-key go together");
    return project_absolute_path(project, certificate, files->certificate, err) &&
           project_absolute_path(project, key, files->key, err);
}

struct authority *ca_source_load(const struct config *config, const struct project *project,
                                 bool may_generate, struct error *err)
{
    /* If this fails within any other call, OpenSSL 3.0 crashes. */
    if (!OSSL_LIB_CTX_get0_global_default()) {
        error_set(err, "out of memory");
        return NULL;
    }
    struct ca_files files;
    bool is_named = config_value(config, OPTION_CA_CERT) || config_value(config, OPTION_CA_KEY);
    if (!(is_named ? find_named(config, project, &files, err)
                   : ca_source_lasting(project, &files, err)))
        return NULL;
    if (is_named || lstat(files.certificate, &(struct stat){0}) == 0 || errno != ENOENT) {
        struct authority *authority = ca_source_read(&files, err);
        if (!authority && !is_named)
            error_advise(err, "`sandy-net ca init --force` makes a new one.");
        return authority;
    }
    if (may_generate)
        return authority_for_run(err);
    error_set(err, "without a jail, inspection needs a CA that the clients can be told to trust");
    error_advise(err, "Run `sandy-net ca init`, or give --ca-cert and --ca-key.");
    return NULL;
}

static bool add_path(const struct project *project, const char *given, struct strings *paths,
                     struct error *err)
{
    char path[PATH_MAX];
    return project_absolute_path(project, given, path, err) &&
           (strings_add(paths, path) || fail_memory(err));
}

bool ca_source_list_trusted(const struct config *config, const struct project *project,
                            struct strings *paths, struct error *err)
{
    static const enum option_id ids[] = {OPTION_EXTRA_CA, OPTION_UPSTREAM_CA};
    for (const enum option_id *id = ids; id < ids + COUNT_OF(ids); id++)
        for (size_t i = 0; i < config->settings[*id].count; i++)
            if (!add_path(project, config->settings[*id].items[i].value, paths, err))
                return false;
    return true;
}
