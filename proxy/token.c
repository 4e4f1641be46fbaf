#include "proxy/token.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

bool token_accepts_login(const char *token, struct span user, struct span password)
{
    struct span shown = password.length ? password : user;
    return shown.length == strlen(token) && CRYPTO_memcmp(shown.data, token, shown.length) == 0;
}

bool token_accepts_field(const char *token, struct span value)
{
    char login[1024] = "";
    struct span encoded = span_trim(span_from(value, strlen("Basic ")));
    if (!span_starts_nocase(value, "Basic ") || encoded.length >= sizeof login ||
        EVP_DecodeBlock((unsigned char *)login, (const unsigned char *)encoded.data,
                        (int)encoded.length) < 0)
        return false;
    struct span user = {login, strcspn(login, ":")};
    return token_accepts_login(token, user, span_from(span_of(login), user.length + 1));
}
