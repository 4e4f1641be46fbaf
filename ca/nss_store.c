#include "ca/nss_store.h"

#include "base/fd.h"
#include "base/folder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DATABASE_BYTES = 16 << 20,
    NSS_VALID_CA = 1 << 3,
    NSS_TRUSTED_CA = 1 << 4,
};

/* The few parts of NSS's stable interface that are needed, so that building needs no NSS. */
struct nss_item {
    int type;
    const char *data;
    unsigned length;
};

struct nss_trust {
    unsigned tls, mail, code;
};

struct nss {
    int (*start)(const char *folder);
    int (*stop)(void);
    void *(*database)(void);
    void *(*slot)(void);
    int (*set_password)(void *slot, const char *officers, const char *users);
    void (*free_slot)(void *slot);
    void *(*decode)(void *database, struct nss_item *der, char *name, int is_permanent, int copies);
    int (*import)(void *slot, void *certificate, unsigned long key, const char *name, int trusts);
    int (*set_trust)(void *database, void *certificate, struct nss_trust *trust);
    void (*free_certificate)(void *certificate);
};

static bool find(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load(struct nss *nss)
{
    void *library = dlopen("libnss3.so", RTLD_LAZY);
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

static bool add_certificate(const struct nss *nss, void *slot, struct span der, size_t number)
{
    char name[48];
    text_format(name, sizeof name, "sandy-net %zu", number);
    struct nss_item item = {0, der.data, (unsigned)der.length};
    void *certificate = nss->decode(nss->database(), &item, NULL, 0, 1);
    bool added = certificate && nss->import(slot, certificate, 0, name, 0) == 0 &&
                 nss->set_trust(nss->database(), certificate,
                                &(struct nss_trust){.tls = NSS_VALID_CA | NSS_TRUSTED_CA}) == 0;
    if (certificate)
        nss->free_certificate(certificate);
    return added;
}

static bool fill(const struct nss *nss, const char *folder, const struct bundle *bundle)
{
    char location[64];
    text_format(location, sizeof location, "sql:%s", folder);
    if (nss->start(location) != 0)
        return false;
    void *slot = nss->slot();
    bool added = slot && nss->set_password(slot, NULL, "") == 0;
    size_t number = 0;
    AUTO_BUFFER struct buffer der = {0};
    for (struct span rest = buffer_span(&bundle->text); added && bundle_next_der(&rest, &der);
         buffer_clear(&der))
        added = add_certificate(nss, slot, buffer_span(&der), number++);
    if (slot)
        nss->free_slot(slot);
    return nss->stop() == 0 && added;
}

static bool copy_existing(const char *existing, int folder)
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_DATABASE_BYTES};
    return !file_read(AT_FDCWD, existing, &content) ||
           file_create(folder, NSS_CERTIFICATES_FILE, 0600, buffer_span(&content));
}

bool nss_store_make(const struct bundle *bundle, const char *existing, struct buffer *certificates,
                    struct buffer *keys, struct error *err)
{
    struct nss nss;
    if (!load(&nss))
        return true;
    /* In memory if possible, since the database waits for the disk at every step. */
    char path[48];
    text_format(path, sizeof path, "%s/sandy-net-XXXXXX",
                access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    if (!mkdtemp(path))
        return fail_errno(err, "cannot make %s", path);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    certificates->limit = keys->limit = MOST_DATABASE_BYTES;
    /*
     * Short of memory, NSS takes its list of libraries to load from the working directory, which
     * must not be one that a workload could write to.
     */
    bool made = copy_existing(existing, folder) && fchdir(folder) == 0 &&
                fill(&nss, path, bundle) &&
                file_read(folder, NSS_CERTIFICATES_FILE, certificates) &&
                file_read(folder, NSS_KEYS_FILE, keys);
    return (folder_remove_tree(AT_FDCWD, path) && made) ||
           fail(err, "NSS cannot make a certificate database in %s", path);
}
