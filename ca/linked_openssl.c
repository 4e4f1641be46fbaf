/*
 * Part of the program only when OpenSSL is linked in.
 *
 * The system's openssl.cnf is written for the system's OpenSSL. It can name algorithms that this
 * version lacks, and provider modules that would load a second libcrypto. So a configuration is
 * read only if OPENSSL_CONF names one.
 */
#include <openssl/crypto.h>
#include <stdlib.h>

/* Before main, because OpenSSL reads its configuration in whichever call comes first. */
__attribute__((constructor)) static void skip_system_configuration(void)
{
    if (!getenv("OPENSSL_CONF"))
        OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
}
