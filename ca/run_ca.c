#include "ca/run_ca.h"

#include <openssl/x509.h>
#include <string.h>

enum {
    SIGNATURE_BYTES = 71,
    MOST_SIGNATURES = 64, /* after that, the length only costs this launch its kept stores */
    SERIAL_BYTES = 8,
    ID_DIGITS = 8,

    /* From the start of the certificate, as ca/certificate.c makes it. */
    SERIAL_OFFSET = 16,
    NAME_OFFSET = 69,
};

bool run_ca_fix_length(X509 *certificate, EVP_PKEY *key)
{
    const ASN1_BIT_STRING *signature;
    X509_get0_signature(&signature, NULL, certificate);
    int length = ASN1_STRING_length(signature);
    for (int i = 0; length > 0 && length != SIGNATURE_BYTES && i < MOST_SIGNATURES; i++)
        length = X509_sign(certificate, key, EVP_sha256());
    return length > 0;
}

struct span run_ca_serial(struct span certificate)
{
    return (struct span){certificate.data + SERIAL_OFFSET, SERIAL_BYTES};
}

struct span run_ca_name(struct span certificate)
{
    return (struct span){certificate.data + NAME_OFFSET, strlen(RUN_CA_NAME_PREFIX) + ID_DIGITS};
}
