#include "conf/pac_setting.h"

#include <string.h>

static bool is_url(struct span text)
{
    return span_starts_nocase(span_from(text, span_find(text, ":/")), "://") &&
           !span_starts_nocase(text, "file:///");
}

bool pac_url_parse(struct span text, struct pac_url *url, struct error *err)
{
    url->is_https = span_starts_nocase(text, "https://");
    if (!url->is_https && !span_starts_nocase(text, "http://"))
        return fail(err, "a PAC file's URL starts with http://, https:// or file:///");
    text = span_from(text, span_find(text, "/") + 2);
    struct span authority = {text.data, span_find(text, "/?#")};
    struct span path = span_from(text, authority.length);
    path.length = span_find(path, "#");
    if (span_find(authority, "@") < authority.length)
        return fail(err, "a PAC file's URL takes no login; that goes in --upstream-proxy");
    for (size_t i = 0; i < path.length; i++)
        if ((uint8_t)path.data[i] <= ' ')
            return fail(err, "the URL has a space or a control character");
    return endpoint_parse(authority, url->is_https ? HTTPS_PORT : HTTP_PORT, &url->server, err) &&
           (text_format(url->path, sizeof url->path, "%s%.*s",
                        span_starts_nocase(path, "/") ? "" : "/", (int)path.length, path.data) ||
            fail(err, "the URL is too long"));
}

bool pac_setting_check(struct span value, struct error *err)
{
    if (is_url(value))
        return pac_url_parse(value, &(struct pac_url){0}, err);
    return value.length || fail(err, "expected a URL, a path or none");
}

bool pac_setting_is_on(const char *value)
{
    return value && !span_equals_nocase(span_of(value), "none");
}

const char *pac_setting_path(const char *value)
{
    if (!pac_setting_is_on(value) || is_url(span_of(value)))
        return NULL;
    return span_starts_nocase(span_of(value), "file:///") ? value + strlen("file://") : value;
}
