#include "supervisor/environment.h"

#include <ctype.h>
#include <string.h>

/* All get an http:// URL: every client knows that scheme, while gRPC rejects socks5h://. */
static const char *const proxy_variables[] = {
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "GRPC_PROXY",
};

static const char jail_loopback[] = "localhost,127.0.0.1,::1";

static struct span name_of(const char *variable)
{
    return (struct span){variable, strcspn(variable, "=")};
}

static bool unset(struct strings *environment, const char *name)
{
    size_t before = environment->count;
    for (size_t i = before; i-- > 0;)
        if (span_equals(name_of(environment->items[i]), name))
            strings_remove(environment, i);
    return environment->count < before;
}

static bool set(struct strings *environment, const char *name, const char *value)
{
    unset(environment, name);
    return strings_adopt(environment, text_new("%s=%s", name, value));
}

static bool set_both_cases(struct strings *environment, const char *name, const char *value)
{
    char lower[32] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    return set(environment, name, value) && set(environment, lower, value);
}

static bool point_at_proxy(struct strings *environment, uint16_t port)
{
    char url[32];
    text_format(url, sizeof url, "http://127.0.0.1:%u", port);
    for (size_t i = 0; i < COUNT_OF(proxy_variables); i++)
        if (!set_both_cases(environment, proxy_variables[i], url))
            return false;
    return set_both_cases(environment, "NO_PROXY", jail_loopback);
}

/* Wherever these led on the host is missing or read-only in the jail. */
static bool point_at_own_tmp(struct strings *environment)
{
    static const char *const names[] = {"TMPDIR", "TMP", "TEMP"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (unset(environment, names[i]) && !set(environment, names[i], "/tmp"))
            return false;
    return true;
}

bool environment_build(struct plan *plan, char *const *inherited, struct error *err)
{
    struct strings *environment = &plan->environment;
    for (; *inherited; inherited++)
        if (!strings_add(environment, *inherited))
            return fail_memory(err);
    if (!point_at_proxy(environment, plan->proxy_port) || !point_at_own_tmp(environment))
        return fail_memory(err);
    return true;
}
