#include "proxy/dial/parent_refusal.h"

#include <stdarg.h>
#include <stdio.h>

enum dial_result parent_refuse(const struct connection *conn, enum refusal_kind kind,
                               struct refusal *refusal, const char *format, ...)
{
    char what[sizeof refusal->detail];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    char name[ENDPOINT_TEXT_SIZE];
    refusal_set(refusal, kind, &conn->target, "the parent proxy %s %s",
                endpoint_format(&conn->parent->endpoint, name), what);
    return DIAL_REFUSED;
}
