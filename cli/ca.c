/* The lasting inspection CA. */
#include "cli/commands.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "base/folder.h"
#include "ca/ca_source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LASTING_CA_DAYS = 5 * 365
};

static bool write_files(const struct authority *authority, const char *folder, struct error *err)
{
    AUTO_BUFFER struct buffer certificate = {0};
    AUTO_BUFFER struct buffer key = {0};
    authority_write_certificates(authority, &certificate);
    authority_write_key(authority, &key);
    if (certificate.failed || key.failed)
        return fail_memory(err);
    AUTO_CLOSE int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (atomic_file_write(dir, "ca.key", 0600, buffer_span(&key)) &&
            atomic_file_write(dir, "ca.pem", 0644, buffer_span(&certificate))) ||
           fail_errno(err, "cannot write the CA in %s", folder);
}

/* Others may trust the old one, so it is kept. */
static bool move_aside(const char *folder, struct error *err)
{
    char aside[PATH_MAX];
    if (!text_format(aside, sizeof aside, "%s.old-XXXXXX", folder) || !mkdtemp(aside) ||
        rename(folder, aside) < 0)
        return fail_errno(err, "cannot move %s aside", folder);
    notice("the old CA is in %s", aside);
    return true;
}

static bool init(const struct invocation *invocation, const struct ca_files *files,
                 struct error *err)
{
    char folder[PATH_MAX];
    char draft[PATH_MAX];
    text_format(folder, sizeof folder, "%s", files->certificate);
    path_to_parent(folder);
    bool exists = access(files->certificate, F_OK) == 0 || access(files->key, F_OK) == 0;
    if (exists && !config_flag(&invocation->config, OPTION_FORCE))
        return fail(err, "there is a CA in %s already; --force replaces it", folder);
    if (!path_make_folders(invocation->project.state, 0700, err))
        return false;
    if (!text_format(draft, sizeof draft, "%s.new-XXXXXX", folder) || !mkdtemp(draft))
        return fail_errno(err, "cannot make a folder beside %s", folder);
    struct authority *authority = authority_generate("CA", LASTING_CA_DAYS, err);
    bool made = authority && write_files(authority, draft, err) &&
                (!exists || move_aside(folder, err)) &&
                (rename(draft, folder) == 0 || fail_errno(err, "cannot make %s", folder));
    authority_free(authority);
    if (made)
        notice("runs that inspect now use the CA in %s", files->certificate);
    else if (!folder_remove_tree(AT_FDCWD, draft))
        notice("cannot remove %s: %s", draft, strerror(errno));
    return made;
}

static bool show(const struct invocation *invocation, const struct ca_files *files,
                 struct error *err)
{
    struct authority *authority = ca_source_read(files, err);
    if (!authority)
        return false;
    struct authority_facts facts = authority_describe(authority);
    authority_free(authority);
    if (config_flag(&invocation->config, OPTION_JSON))
        command_print_json(json_pack("{s:s,s:s,s:s,s:s}", "subject", facts.subject, "expires",
                                     facts.expires, "sha256", facts.fingerprint, "path",
                                     files->certificate));
    else
        printf("subject  %s\nexpires  %s\nsha256   %s\npath     %s\n", facts.subject, facts.expires,
               facts.fingerprint, files->certificate);
    return true;
}

static bool act(const struct invocation *invocation, struct error *err)
{
    const char *action = invocation->rest[0] && !invocation->rest[1] ? invocation->rest[0] : "";
    struct ca_files files;
    if (!ca_source_lasting(&invocation->project, &files, err))
        return false;
    if (!strcmp(action, "init"))
        return init(invocation, &files, err);
    if (strcmp(action, "show") != 0 && strcmp(action, "path") != 0)
        return fail(err, "expected `ca init`, `ca show` or `ca path`");
    if (access(files.certificate, F_OK) < 0 && errno == ENOENT)
        return fail(err, "there is no lasting CA; `sandy-net ca init` makes one");
    return !strcmp(action, "show") ? show(invocation, &files, err) : puts(files.certificate) >= 0;
}

static int ca(const struct invocation *invocation)
{
    struct error err = {.text = "cannot write the path"};
    return command_status(act(invocation, &err), &err);
}

const struct command command_ca = {
    .name = "ca",
    .summary = "make or show a lasting CA for inspection",
    .usage = "Usage: sandy-net ca [OPTIONS] init|show|path\n"
             "\n"
             "`init` makes a CA that lasts; without it, each run that inspects makes its own.\n"
             "`show` describes it, and `path` prints where its certificate is. No trust store\n"
             "of the host is ever changed.\n",
    .run = ca,
};
