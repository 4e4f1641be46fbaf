#include "ca/bundle.h"

#include "base/base64.h"
#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/file_broker.h"
#include "base/folder.h"
#include "base/path.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_BYTES = 16 << 20,
    LINE_BYTES = 48, /* before Base64 */
};

const char *const bundle_variables[] = {
    "SSL_CERT_FILE",      "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",     "PIP_CERT",
    "CARGO_HTTP_CAINFO",  "AWS_CA_BUNDLE",
    "NIX_SSL_CERT_FILE",  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "npm_config_cafile",  "DENO_CERT",
    "HTTPLIB2_CA_CERTS",  "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "CONDA_SSL_VERIFY",   NULL,
};

const char *const bundle_system_paths[] = {
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    NULL,
};

static struct span from_marker(struct span text, const char *marker)
{
    const char *at = memmem(text.data, text.length, marker, strlen(marker));
    return span_from(text, at ? (size_t)(at - text.data) : text.length);
}

/* A TRUSTED CERTIFICATE, as in Nix's bundle, is one followed by OpenSSL's notes on it. */
static bool next_block(struct span *rest, struct span *block)
{
    static const char closing[] = "CERTIFICATE-----";
    for (; (*rest = from_marker(*rest, "-----BEGIN ")).length; *rest = span_from(*rest, 1)) {
        if (!span_starts_nocase(*rest, "-----BEGIN CERTIFICATE-----") &&
            !span_starts_nocase(*rest, "-----BEGIN TRUSTED CERTIFICATE-----"))
            continue;
        struct span body = span_from(*rest, span_find(*rest, "\n"));
        struct span end = span_from(body, span_find(body, "-"));
        struct span label = from_marker((struct span){end.data, span_find(end, "\n")}, closing);
        if (!span_starts_nocase(end, "-----END ") || !label.length)
            continue;
        *block = (struct span){rest->data, (size_t)(label.data - rest->data) + strlen(closing)};
        *rest = span_from(*rest, block->length);
        return true;
    }
    return false;
}

size_t bundle_add_text(struct bundle *bundle, struct span pem)
{
    size_t count = 0;
    bundle->text.limit = MOST_BYTES;
    for (struct span block; next_block(&pem, &block); count++) {
        if (map_get(&bundle->known, block))
            continue;
        bundle->text.failed |= !map_add(&bundle->known, block, bundle);
        buffer_add_span(&bundle->text, block);
        buffer_add_u8(&bundle->text, '\n');
    }
    return count;
}

void bundle_add_der(struct bundle *bundle, struct span der)
{
    AUTO_BUFFER struct buffer pem = {.limit = MOST_BYTES};
    buffer_add_text(&pem, "-----BEGIN CERTIFICATE-----\n");
    for (struct span rest = der; rest.length;
         rest = span_from(rest, SMALLER(rest.length, LINE_BYTES))) {
        base64_encode((struct span){rest.data, SMALLER(rest.length, LINE_BYTES)}, &pem);
        buffer_add_u8(&pem, '\n');
    }
    buffer_add_text(&pem, "-----END CERTIFICATE-----\n");
    bundle->text.failed |= pem.failed;
    if (der.length)
        bundle_add_text(bundle, buffer_span(&pem));
}

static bool is_der(struct span content)
{
    const unsigned char *bytes = (const unsigned char *)content.data;
    if (!content.length || bytes[0] != (V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED))
        return false;
    X509 *certificate = d2i_X509(NULL, &bytes, (long)content.length);
    bool is_whole = certificate && (const char *)bytes == content.data + content.length;
    X509_free(certificate);
    ERR_clear_error();
    return is_whole;
}

size_t bundle_add_content(struct bundle *bundle, struct span content)
{
    if (is_der(content)) {
        bundle_add_der(bundle, content);
        return 1;
    }
    if (!span_starts_nocase(content, "\xff\xfe") && !span_starts_nocase(content, "\xfe\xff"))
        return bundle_add_text(bundle, content);
    /* PEM is ASCII, so in UTF-16 every other byte is zero. */
    AUTO_BUFFER struct buffer narrow = {.limit = MOST_BYTES};
    for (size_t i = 2; i < content.length; i++)
        if (content.data[i])
            buffer_add(&narrow, &content.data[i], 1);
    bundle->text.failed |= narrow.failed;
    return bundle_add_text(bundle, buffer_span(&narrow));
}

size_t bundle_add_folder(struct bundle *bundle, const char *path)
{
    size_t count = 0;
    char file[PATH_MAX];
    struct stat status;
    AUTO_FOLDER DIR *folder = opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        AUTO_BUFFER struct buffer content = {.limit = MOST_BYTES};
        if (path_join(file, path, entry.name) && stat(file, &status) == 0 &&
            S_ISREG(status.st_mode) && file_broker_read(file, &content))
            count += bundle_add_content(bundle, buffer_span(&content));
    }
    return count;
}

/* For a folder that this process may not list, the file guard gives one file. */
bool bundle_add_file(struct bundle *bundle, const char *path, struct error *err)
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_BYTES};
    AUTO_CLOSE int fd = file_broker_open(path, O_NONBLOCK);
    struct stat status = {0};
    if (!checked_note(fd >= 0 && fstat(fd, &status) == 0 &&
                      (S_ISDIR(status.st_mode) || fd_read_all(fd, &content))))
        return fail_errno(err, "cannot read certificates from %s", path);
    size_t count = S_ISDIR(status.st_mode) ? bundle_add_folder(bundle, path)
                                           : bundle_add_content(bundle, buffer_span(&content));
    if (bundle->text.failed)
        return fail_memory(err);
    return count ||
           fail(err, "cannot read certificates from %s: it holds none in PEM or DER", path);
}

static const char *system_path(struct stat *status)
{
    const char *const *path = bundle_system_paths;
    while (*path && stat(*path, status) < 0)
        path++;
    return *path;
}

const char *bundle_system_path(void)
{
    return system_path(&(struct stat){0});
}

bool bundle_add_system(struct bundle *bundle)
{
    const char *path = bundle_system_path();
    struct error err;
    if (!path || bundle_add_file(bundle, path, &err))
        return true;
    notice("%s", err.text);
    return false;
}

void bundle_read_system(struct buffer *pem)
{
    const char *path = bundle_system_path();
    pem->limit = MOST_BYTES;
    struct span rest = path && file_broker_read(path, pem) ? buffer_span(pem) : span_of("");
    if (next_block(&rest, &(struct span){0}))
        return;
    struct bundle other_format = {0};
    bundle_add_system(&other_format);
    buffer_clear(pem);
    *pem = bundle_take_text(&other_format);
}

bool bundle_add_users(struct bundle *bundle, const struct strings *named, struct error *err)
{
    struct stat system = {0};
    system_path(&system);
    for (const char *const *variable = bundle_variables; *variable; variable++) {
        const char *path = getenv(*variable);
        struct stat status;
        if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
            (status.st_dev == system.st_dev && status.st_ino == system.st_ino))
            continue;
        if (!bundle_add_file(bundle, path, err))
            notice("%s: %s", *variable, err->text);
    }
    for (size_t i = 0; i < named->count; i++)
        if (!bundle_add_file(bundle, named->items[i], err))
            return false;
    return !bundle->text.failed || fail_memory(err);
}

bool bundle_next_der(struct span *rest, struct buffer *der)
{
    for (struct span block; next_block(rest, &block);) {
        struct span body = span_from(block, span_find(block, "\n"));
        body.length = span_find(body, "-");
        if (base64_decode(body, der))
            return true;
    }
    return false;
}

struct buffer bundle_take_text(struct bundle *bundle)
{
    struct buffer text = bundle->text;
    bundle->text = (struct buffer){0};
    bundle_clear(bundle);
    return text;
}

void bundle_clear(struct bundle *bundle)
{
    buffer_clear(&bundle->text);
    map_clear(&bundle->known, NULL);
}
