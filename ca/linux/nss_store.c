#include "ca/nss_store.h"

#include "base/fd.h"
#include "base/folder.h"

#include <cert.h>
#include <certdb.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <nss.h>
#include <pk11pub.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DATABASE_BYTES = 16 << 20
};

/* NSS is not linked: only users of Chromium need it, and it has no static form. */
struct nss {
    __typeof__(NSS_InitReadWrite) *start;
    __typeof__(NSS_Shutdown) *stop;
    __typeof__(CERT_GetDefaultCertDB) *database;
    __typeof__(PK11_GetInternalKeySlot) *slot;
    __typeof__(PK11_InitPin) *set_password;
    __typeof__(PK11_FreeSlot) *free_slot;
    __typeof__(CERT_NewTempCertificate) *decode;
    __typeof__(PK11_ImportCert) *import;
    __typeof__(CERT_ChangeCertTrust) *set_trust;
    __typeof__(CERT_DestroyCertificate) *free_certificate;
};

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load(void *library, struct nss *nss)
{
    return find(library, "NSS_InitReadWrite", &nss->start) &&
           find(library, "NSS_Shutdown", &nss->stop) &&
           find(library, "CERT_GetDefaultCertDB", &nss->database) &&
           find(library, "PK11_GetInternalKeySlot", &nss->slot) &&
           find(library, "PK11_InitPin", &nss->set_password) &&
           find(library, "PK11_FreeSlot", &nss->free_slot) &&
           find(library, "CERT_NewTempCertificate", &nss->decode) &&
           find(library, "PK11_ImportCert", &nss->import) &&
           find(library, "CERT_ChangeCertTrust", &nss->set_trust) &&
           find(library, "CERT_DestroyCertificate", &nss->free_certificate);
}

static bool add_certificate(const struct nss *nss, PK11SlotInfo *slot, struct span der,
                            size_t number)
{
    char name[48];
    text_format(name, sizeof name, "sandy-net %zu", number);
    SECItem item = {siBuffer, (unsigned char *)der.data, (unsigned)der.length};
    CERTCertTrust trust = {.sslFlags = CERTDB_VALID_CA | CERTDB_TRUSTED_CA};
    CERTCertificate *certificate = nss->decode(nss->database(), &item, NULL, PR_FALSE, PR_TRUE);
    bool added = certificate &&
                 nss->import(slot, certificate, CK_INVALID_HANDLE, name, PR_FALSE) == SECSuccess &&
                 nss->set_trust(nss->database(), certificate, &trust) == SECSuccess;
    if (certificate)
        nss->free_certificate(certificate);
    return added;
}

/*
 * The keys' file is taken before it gets a password. Afterwards it holds a signature of each
 * certificate's digest, which ca/nss_anchor.h could not renew. Chromium sets the password itself.
 */
static bool fill(const struct nss *nss, const char *folder, const struct bundle *bundle,
                 struct buffer *keys)
{
    char location[64];
    text_format(location, sizeof location, "sql:%s", folder);
    if (nss->start(location) != SECSuccess)
        return false;
    PK11SlotInfo *slot = nss->slot();
    bool added = slot && file_read(AT_FDCWD, NSS_KEYS_FILE, keys) &&
                 nss->set_password(slot, NULL, "") == SECSuccess;
    size_t number = 0;
    AUTO_BUFFER struct buffer der = {0};
    for (struct span rest = buffer_span(&bundle->text); added && bundle_next_der(&rest, &der);
         buffer_clear(&der))
        added = add_certificate(nss, slot, buffer_span(&der), number++);
    if (slot)
        nss->free_slot(slot);
    return nss->stop() == SECSuccess && added && !der.failed;
}

static bool copy_existing(const char *existing, int folder, enum nss_result *result)
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_DATABASE_BYTES};
    if (file_read(AT_FDCWD, existing, &content))
        return file_create(folder, NSS_CERTIFICATES_FILE, 0600, buffer_span(&content));
    if (errno != ENOENT && errno != ENOTDIR)
        *result = NSS_PARTLY;
    return true;
}

enum nss_result nss_store_make(const struct bundle *bundle, const char *existing,
                               struct buffer *certificates, struct buffer *keys, struct error *err)
{
    struct nss nss;
    void *library = dlopen("libnss3.so", RTLD_LAZY);
    const char *why_not = library ? NULL : dlerror();
    if (!library || !load(library, &nss))
        return why_not && strstr(why_not, strerror(ENOENT)) ? NSS_DONE : NSS_PARTLY;
    /* In memory if possible, since the database waits for the disk at every step. */
    char path[48];
    text_format(path, sizeof path, "%s/sandy-net-XXXXXX",
                access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    if (!mkdtemp(path)) {
        (void)fail_errno(err, "cannot make %s", path);
        return NSS_FAILED;
    }
    enum nss_result result = NSS_DONE;
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    certificates->limit = keys->limit = MOST_DATABASE_BYTES;
    /*
     * Short of memory, NSS takes its list of libraries to load from the working directory, which
     * must not be one that a workload could write to.
     */
    bool made = copy_existing(existing, folder, &result) && fchdir(folder) == 0 &&
                fill(&nss, path, bundle, keys) &&
                file_read(folder, NSS_CERTIFICATES_FILE, certificates);
    if (folder_remove_tree(AT_FDCWD, path) && made)
        return result;
    error_set(err, "NSS cannot make a certificate database in %s", path);
    return NSS_FAILED;
}
