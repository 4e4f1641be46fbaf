#include "ca/nss_store.h"

/* On macOS, Chromium reads the keychain and has no such database. */
enum nss_result nss_store_make(const struct bundle *bundle, const char *existing,
                               struct buffer *certificates, struct buffer *keys, struct error *err)
{
    (void)bundle, (void)existing, (void)certificates, (void)keys, (void)err;
    return NSS_DONE;
}
