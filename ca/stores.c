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

static void find_nss_store(const struct project *project, char path[PATH_MAX])
{
    if (project->home[0] && path_join(path, project->home, ".pki/nssdb/" NSS_CERTIFICATES_FILE) &&
        access(path, F_OK) < 0)
        text_format(path, PATH_MAX, "%s/.local/share/pki/nssdb/" NSS_CERTIFICATES_FILE,
                    project->home);
}

bool stores_find_sources(struct store_sources *sources, const struct config *config,
                         const struct project *project, struct error *err)
{
    text_format(sources->java_password, PATH_MAX, JAVA_STORE_PASSWORD);
    find_java_option("-Djavax.net.ssl.trustStorePassword=", sources->java_password);
    find_java_option("-Djavax.net.ssl.trustStore=", sources->java);
    if (!sources->java[0] && !stores_find_javas(sources->java))
        sources->java[0] = '\0';
    find_nss_store(project, sources->nss);
    AUTO_STRINGS struct strings named = {0};
    return ca_source_list_trusted(config, project, &named, err) &&
           bundle_add_users(&sources->users, &named, err);
}

static bool make_java_store(struct bundle *all, const struct store_sources *sources,
                            struct buffer *out)
{
    struct error err;
    bool is_read =
        !sources->java[0] || java_store_read(sources->java, sources->java_password, all, &err);
    if (!is_read)
        notice("%s\n  In the jail, Java trusts the CAs of the system and of your variables.",
               err.text);
    java_store_write(all, out);
    out->failed |= all->text.failed;
    return is_read;
}

static bool make_nss_store(const struct bundle *extra, const char *existing, struct buffer *made)
{
    struct error err;
    enum nss_result result =
        nss_store_make(extra, existing, &made[STORE_NSS_CERTIFICATES], &made[STORE_NSS_KEYS], &err);
    if (result == NSS_FAILED) {
        notice("%s\n  Chromium will not accept inspected hosts.", err.text);
        buffer_clear(&made[STORE_NSS_CERTIFICATES]);
    }
    return result == NSS_DONE && !extra->text.failed;
}

static void keep(const struct bundle *bundle, struct buffer *store)
{
    store->limit = bundle->text.limit;
    buffer_add_span(store, buffer_span(&bundle->text));
    store->failed |= bundle->text.failed;
}

bool stores_make(struct buffer *made, struct span anchor, const struct store_sources *sources)
{
    AUTO_BUNDLE struct bundle extra = {0};
    AUTO_BUNDLE struct bundle all = {0};
    buffer_add_span(&made[STORE_ANCHOR], anchor);
    bundle_add_der(&extra, anchor);
    bundle_add_text(&extra, buffer_span(&sources->users.text));
    keep(&extra, &made[STORE_EXTRA]);
    bundle_add_der(&all, anchor);
    bool is_complete = bundle_add_system(&all);
    keep(&all, &made[STORE_SYSTEM]);

    /* A user's file is often the system's bundle and a little more, and NSS is slow. */
    size_t system_length = buffer_length(&all.text);
    bundle_add_text(&all, buffer_span(&extra.text));
    keep(&all, &made[STORE_ALL]);
    bundle_clear(&extra);
    bundle_add_der(&extra, anchor);
    bundle_add_text(&extra, span_from(buffer_span(&all.text), system_length));
    is_complete &= make_java_store(&all, sources, &made[STORE_JAVA]);
    return make_nss_store(&extra, sources->nss, made) && is_complete;
}
