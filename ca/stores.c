#include "ca/stores.h"

#include "ca/ca_source.h"
#include "ca/java_store.h"
#include "ca/nss_store.h"

#include <string.h>
#include <unistd.h>

/* Weakest first. */
const char *const java_variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
                                      NULL};

static void find_java_option(const char *prefix, char out[PATH_MAX])
{
    for (const char *const *variable = java_variables; *variable; variable++) {
        const char *options = getenv(*variable);
        struct span word;
        for (struct span rest = span_of(options ? options : "");
             span_next_word(&rest, " \t\n", &word);)
            if (span_starts_nocase(word, prefix))
                text_format(out, PATH_MAX, "%.*s", (int)(word.length - strlen(prefix)),
                            word.data + strlen(prefix));
    }
}

static bool find_in_java_home(const char *home, char *path)
{
    static const char *const places[] = {"lib/security/jssecacerts", "lib/security/cacerts",
                                         "jre/lib/security/cacerts"};
    char candidate[PATH_MAX];
    for (size_t i = 0; home && i < COUNT_OF(places); i++)
        if (path_join(candidate, home, places[i]) && realpath(candidate, path))
            return true;
    return false;
}

bool stores_find_javas(char path[PATH_MAX])
{
    char program[PATH_MAX];
    char home[PATH_MAX];
    return find_in_java_home(getenv("JAVA_HOME"), path) ||
           (path_find_program("java", program) && realpath(program, home) && path_to_parent(home) &&
            path_to_parent(home) && find_in_java_home(home, path));
}

static void make_java_store(struct bundle *all, struct buffer *out)
{
    char path[PATH_MAX] = "";
    char password[PATH_MAX] = JAVA_STORE_PASSWORD;
    find_java_option("-Djavax.net.ssl.trustStore=", path);
    find_java_option("-Djavax.net.ssl.trustStorePassword=", password);
    struct error err;
    if ((path[0] || stores_find_javas(path)) && !java_store_read(path, password, all, &err))
        notice("%s\n  In the jail, Java trusts the CAs of the system and of your variables.",
               err.text);
    java_store_write(all, out);
    out->failed |= all->text.failed;
}

static void make_nss_store(const struct bundle *extra, const struct project *project,
                           struct stores *stores)
{
    char existing[PATH_MAX] = "";
    if (project->home[0] &&
        path_join(existing, project->home, ".pki/nssdb/" NSS_CERTIFICATES_FILE) &&
        access(existing, F_OK) < 0)
        text_format(existing, sizeof existing, "%s/.local/share/pki/nssdb/" NSS_CERTIFICATES_FILE,
                    project->home);
    struct error err;
    if (nss_store_make(extra, existing, &stores->of[STORE_NSS_CERTIFICATES],
                       &stores->of[STORE_NSS_KEYS], &err))
        return;
    notice("%s\n  Chromium will not accept inspected hosts.", err.text);
    buffer_clear(&stores->of[STORE_NSS_CERTIFICATES]);
}

static void keep(const struct bundle *bundle, struct buffer *store)
{
    store->limit = bundle->text.limit;
    buffer_add_span(store, buffer_span(&bundle->text));
    store->failed |= bundle->text.failed;
}

bool stores_make(struct stores *stores, const struct authority *authority,
                 const struct config *config, const struct project *project, struct error *err)
{
    AUTO_STRINGS struct strings named = {0};
    AUTO_BUFFER struct buffer anchor = {0};
    AUTO_BUNDLE struct bundle extra = {0};
    AUTO_BUNDLE struct bundle all = {0};
    authority_write_anchor(authority, &anchor);
    bundle_add_text(&extra, buffer_span(&anchor));
    if (!ca_source_list_trusted(config, project, &named, err) ||
        !bundle_add_users(&extra, &named, err))
        return false;
    keep(&extra, &stores->of[STORE_EXTRA]);
    bundle_add_text(&all, buffer_span(&anchor));
    bundle_add_system(&all);
    keep(&all, &stores->of[STORE_SYSTEM]);

    /* A user's file is often the system's bundle and a little more, and NSS is slow. */
    size_t system_length = buffer_length(&all.text);
    bundle_add_text(&all, buffer_span(&extra.text));
    keep(&all, &stores->of[STORE_ALL]);
    bundle_clear(&extra);
    bundle_add_text(&extra, buffer_span(&anchor));
    bundle_add_text(&extra, span_from(buffer_span(&all.text), system_length));
    make_java_store(&all, &stores->of[STORE_JAVA]);
    make_nss_store(&extra, project, stores);
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (anchor.failed || stores->of[i].failed)
            return fail_memory(err);
    return true;
}
