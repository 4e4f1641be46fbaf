#include "proxy/door/token.h"

#include "base/base64.h"

bool token_accepts_login(const char *token, struct span user, struct span password)
{
    return span_equals_secretly(password.length ? password : user, token);
}

bool token_accepts_field(const char *token, struct span value)
{
    AUTO_BUFFER struct buffer decoded = {0};
    if (!span_starts_nocase(value, "Basic ") ||
        !base64_decode(span_from(value, sizeof "Basic"), &decoded))
        return false;
    struct span login = buffer_span(&decoded);
    struct span user = {login.data, span_find(login, ":")};
    return token_accepts_login(token, user, span_from(login, user.length + 1));
}
