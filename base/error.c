#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->code = 0;
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
}

void error_set_errno(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->code = errno;
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    text_append(err->text, sizeof err->text, ": %s", strerror(err->code));
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    text_append(err->text, sizeof err->text, ": %s", cause.text);
}

void error_advise(struct error *err, const char *format, ...)
{
    char advice[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(advice, sizeof advice, format, args);
    va_end(args);
    text_append(err->text, sizeof err->text, "\n  %s", advice);
}

static bool (*_Atomic diversion)(const char *prefix, const char *line);

void notice_divert(bool (*take)(const char *prefix, const char *line))
{
    diversion = take;
}

void notice(const char *format, ...)
{
    char raw[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof raw, format, args);
    va_end(args);

    const char *prefix = "sandy-net: ";
    for (const char *line = raw; line; prefix = "") {
        size_t length = strcspn(line, "\n");
        char shown[sizeof raw];
        text_escape(shown, sizeof shown, line, length);
        if (!diversion || !diversion(prefix, shown))
            fprintf(stderr, "%s%s\n", prefix, shown);
        line = line[length] ? line + length + 1 : NULL;
    }
}
