#include "supervisor/own_files.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <openssl/x509.h>

/* Each holds a path, or several with colons between them. */
static const char *const variables[] = {
    "GCONV_PATH",      "GSS_MECH_CONFIG", "HOSTALIASES",     "KRB5_CLIENT_KTNAME", "KRB5_CONFIG",
    "LD_LIBRARY_PATH", "OPENSSL_CONF",    "OPENSSL_MODULES", "SSL_CERT_DIR",
};

/* Relative paths, and prefixes such as FILE, are left out. */
static bool add_paths(struct strings *paths, const char *list)
{
    struct span path;
    for (struct span rest = span_of(list ? list : ""); span_next_word(&rest, ":", &path);)
        if (path.data[0] == '/' &&
            !strings_adopt(paths, text_new("%.*s", (int)path.length, path.data)))
            return false;
    return true;
}

/* A hashed folder of CAs holds links, which may lead anywhere. The system's lead to its own files.
 */
static bool add_linked_certificates(struct strings *paths)
{
    AUTO_STRINGS struct strings folders = {0};
    bool is_whole = add_paths(&folders, getenv("SSL_CERT_DIR"));
    for (size_t i = 0; is_whole && i < folders.count; i++) {
        char real[PATH_MAX];
        bool is_users = realpath(folders.items[i], real) && !path_is_within(real, "/etc");
        AUTO_FOLDER DIR *folder = is_users ? folder_open(AT_FDCWD, real) : NULL;
        for (struct folder_entry entry; is_whole && folder_next(folder, &entry);)
            is_whole =
                entry.type != DT_LNK || strings_adopt(paths, text_new("%s/%s", real, entry.name));
    }
    return is_whole;
}

bool own_files_list(struct supervisor_access *access)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (!add_paths(&access->readable, getenv(variables[i])))
            return false;
    return add_paths(&access->readable, X509_get_default_cert_area()) &&
           add_linked_certificates(&access->readable);
}
