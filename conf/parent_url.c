#include "conf/parent_url.h"

#include "conf/percent.h"

#include <string.h>

static const struct {
    const char *prefix;
    enum parent_protocol protocol;
    uint16_t port;
} schemes[] = {
    {"http://", PARENT_HTTP, 80},       {"https://", PARENT_HTTPS, 443},
    {"socks5://", PARENT_SOCKS5, 1080}, {"socks5h://", PARENT_SOCKS5, 1080},
    {"socks://", PARENT_SOCKS5, 1080}, /* as GNOME exports it */
};

/* A '%' that starts no escape stands for itself, as in a password that nobody encoded. */
static bool percent_decode(struct span text, char *out)
{
    size_t length = 0;
    while (text.length && length < LOGIN_PART_SIZE) {
        int escaped = percent_escaped_byte(text);
        out[length++] = (char)(escaped < 0 ? text.data[0] : escaped);
        text = span_from(text, escaped < 0 ? 1 : 3);
    }
    return length < LOGIN_PART_SIZE && !memchr(out, '\0', length);
}

struct url_parts {
    size_t scheme;
    struct span user, password, authority;
};

/* Windows' `set` and Docker's --env-file keep the quotes around a value. */
static struct span unquoted(struct span url)
{
    url = span_trim(url);
    bool is_quoted = url.length > 1 && (url.data[0] == '"' || url.data[0] == '\'') &&
                     url.data[url.length - 1] == url.data[0];
    return is_quoted ? (struct span){url.data + 1, url.length - 2} : url;
}

/* The login is filled in also on failure. */
static bool split_url(struct span url, struct url_parts *parts, struct error *err)
{
    *parts = (struct url_parts){0};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (span_starts_nocase(url, schemes[i].prefix))
            parts->scheme = i;
    struct span after_scheme = span_from(url, span_find(url, ":"));
    bool has_scheme = span_starts_nocase(after_scheme, "://");
    bool is_known = !has_scheme || span_starts_nocase(url, schemes[parts->scheme].prefix);
    url = has_scheme ? span_from(after_scheme, strlen("://")) : url;

    parts->authority = host_without_login(url);
    if (parts->authority.length < url.length) {
        struct span login = {url.data, url.length - parts->authority.length - 1};
        parts->user = (struct span){login.data, span_find(login, ":")};
        parts->password = span_from(login, parts->user.length + 1);
    }
    if (!is_known)
        return fail(err, "its scheme is none of http, https, socks5 and socks5h");
    size_t slash = span_find(parts->authority, "/");
    if (slash + 1 < parts->authority.length)
        return fail(err, "it has a path; for a PAC file, give --upstream-pac");
    parts->authority.length = slash;
    return true;
}

bool parent_parse(struct span url, struct parent *parent, struct error *err)
{
    struct url_parts parts;
    *parent = (struct parent){0};
    url = unquoted(url);
    if (span_equals_nocase(url, "none"))
        return true;
    if (!split_url(url, &parts, err) ||
        !endpoint_parse(parts.authority, schemes[parts.scheme].port, &parent->endpoint, err))
        return fail_within(err, "not a proxy URL like http://user:password@proxy.example:3128");
    parent->protocol = schemes[parts.scheme].protocol;
    parent->has_login = parts.user.length || parts.password.length;
    if (!percent_decode(parts.user, parent->user) ||
        !percent_decode(parts.password, parent->password))
        return fail(err, "the proxy's user or password is over 255 bytes or holds %%00");
    return true;
}

struct span parent_encoded_password(struct span url)
{
    struct url_parts parts;
    split_url(unquoted(url), &parts, &(struct error){0});
    return parts.password;
}
