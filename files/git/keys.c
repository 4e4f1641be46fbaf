#include "files/git/keys.h"

#include "conf/values.h"

#include <ctype.h>
#include <string.h>

enum value_kind {
    VALUE_ANY,
    VALUE_WORD, /* cannot be read as an option, a command or a path */
    VALUE_URL,
    VALUE_REMOTE, /* a remote's name, or a URL */
    VALUE_WORK_TREE,
};

/* NULL stands for every key of the section. */
static const struct {
    const char *section, *keys;
    enum value_kind kind;
} known[] = {
    {"advice", NULL, VALUE_WORD},
    {"branch", "autosetupmerge,autosetuprebase,rebase", VALUE_WORD},
    {"branch", "description,merge,sort,vscode-merge-base,gh-merge-base", VALUE_ANY},
    {"branch", "remote,pushremote", VALUE_REMOTE},
    {"color", NULL, VALUE_ANY},
    {"commit", "cleanup,gpgsign,verbose", VALUE_WORD},
    {"core",
     "abbrev,autocrlf,bare,commitgraph,compression,eol,filemode,ignorecase,logallrefupdates,"
     "longpaths,multipackindex,precomposeunicode,preloadindex,quotepath,repositoryformatversion,"
     "safecrlf,sparsecheckout,sparsecheckoutcone,splitindex,symlinks,untrackedcache",
     VALUE_WORD},
    {"core", "worktree", VALUE_WORK_TREE},
    {"diff", "algorithm,colormoved,mnemonicprefix,renamelimit,renames", VALUE_WORD},
    {"extensions", "objectformat,refstorage,relativeworktrees,worktreeconfig", VALUE_WORD},
    {"extensions", "partialclone", VALUE_REMOTE},
    {"feature", "manyfiles", VALUE_WORD},
    {"fetch", "prune,prunetags,writecommitgraph", VALUE_WORD},
    {"gc", "auto,autodetach", VALUE_WORD},
    {"index", "sparse,version", VALUE_WORD},
    {"init", "defaultbranch", VALUE_WORD},
    {"lfs", "repositoryformatversion", VALUE_WORD},
    {"maintenance", "auto", VALUE_WORD},
    {"merge", "conflictstyle,ff,renamelimit", VALUE_WORD},
    {"pull", "ff,rebase", VALUE_WORD},
    {"push", "autosetupremote,default,followtags", VALUE_WORD},
    {"rebase", "autosquash,autostash,updaterefs", VALUE_WORD},
    {"remote", "fetch,gh-resolved,partialclonefilter,push,tagopt", VALUE_ANY},
    {"remote", "mirror,promisor,prune,prunetags,skipfetchall", VALUE_WORD},
    {"remote", "pushdefault", VALUE_REMOTE},
    {"remote", "pushurl,url", VALUE_URL},
    {"rerere", "autoupdate,enabled", VALUE_WORD},
    {"status", "branch,short", VALUE_WORD},
    {"submodule", "active,branch", VALUE_ANY},
    {"submodule", "update", VALUE_WORD},
    {"submodule", "url", VALUE_URL},
    {"tag", "gpgsign", VALUE_WORD},
    {"user", "email,name,useconfigonly", VALUE_ANY},
};

static bool consists_of(struct span text, const char *punctuation)
{
    for (size_t i = 0; i < text.length; i++)
        if (!isalnum((unsigned char)text.data[i]) && !strchr(punctuation, text.data[i]))
            return false;
    return true;
}

static bool is_word(const char *value)
{
    return value[0] != '-' && value[0] != '.' && consists_of(span_of(value), "-_.");
}

/* ssh takes a leading dash for an option, and can hand the user and the host to a shell. */
static bool is_plain_authority(struct span authority)
{
    struct span host = span_from(authority, span_find(authority, "@") + 1);
    return authority.length && consists_of(authority, "-_.:@[]+") &&
           !span_starts_nocase(authority, "-") && !span_starts_nocase(authority, "[-") &&
           !span_starts_nocase(host, "-") && !span_starts_nocase(host, "[-");
}

/* For "helper::address" and for a scheme that it does not know, git starts a program. */
static enum git_key_class classify_url(const char *value)
{
    struct span url = span_of(value);
    size_t colon = span_find(url, ":");
    if (!url.length || value[0] == '-' || text_starts_with(value + colon, "::"))
        return GIT_KEY_UNSAFE;
    if (span_find(url, "/") <= colon || text_starts_with(value, "file:///"))
        return GIT_KEY_LOCAL_REMOTE;
    struct span authority = {value, colon};
    if (text_starts_with(value + colon, "://")) {
        if (!span_equals(authority, "https") && !span_equals(authority, "http") &&
            !span_equals(authority, "ssh") && !span_equals(authority, "git"))
            return GIT_KEY_UNSAFE;
        authority = span_from(url, colon + strlen("://"));
        authority.length = span_find(authority, "/");
    }
    return is_plain_authority(authority) ? GIT_KEY_HARMLESS : GIT_KEY_UNSAFE;
}

static enum git_key_class classify_value(enum value_kind kind, const char *value)
{
    switch (kind) {
    case VALUE_ANY:
        return GIT_KEY_HARMLESS;
    case VALUE_WORD:
        return is_word(value) ? GIT_KEY_HARMLESS : GIT_KEY_UNSAFE;
    case VALUE_REMOTE:
        if (!strcmp(value, "."))
            return GIT_KEY_HARMLESS;
        return value[0] && is_word(value) ? GIT_KEY_REMOTE_NAME : classify_url(value);
    case VALUE_URL:
        return classify_url(value);
    case VALUE_WORK_TREE:
        return GIT_KEY_WORK_TREE;
    }
    return GIT_KEY_UNSAFE;
}

enum git_key_class git_key_classify(const char *section, const char *key, const char *value)
{
    /* A line break in a URL has been used to mislead credential helpers. */
    for (const char *byte = value; *byte; byte++)
        if (iscntrl((unsigned char)*byte))
            return GIT_KEY_UNSAFE;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!strcmp(section, known[i].section) &&
            (!known[i].keys || value_lists(known[i].keys, key)))
            return classify_value(known[i].kind, value);
    return GIT_KEY_UNSAFE;
}
