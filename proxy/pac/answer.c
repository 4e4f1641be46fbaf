#include "proxy/pac/answer.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *word;
    enum parent_protocol protocol;
    uint16_t port;
} kinds[] = {
    {"PROXY", PARENT_HTTP, HTTP_PORT},   {"HTTP", PARENT_HTTP, HTTP_PORT},
    {"HTTPS", PARENT_HTTPS, HTTPS_PORT}, {"SOCKS", PARENT_SOCKS5, 1080},
    {"SOCKS5", PARENT_SOCKS5, 1080},
};

static bool parse_route(struct span entry, struct pac_route *route)
{
    struct span word;
    *route = (struct pac_route){0};
    if (!span_next_word(&entry, " \t", &word))
        return false;
    entry = span_trim(entry);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        route->protocol = kinds[i].protocol;
        if (span_equals_nocase(word, kinds[i].word))
            return endpoint_parse(entry, kinds[i].port, &route->endpoint, &(struct error){0});
    }
    route->protocol = PARENT_NONE;
    return span_equals_nocase(word, "DIRECT") && !entry.length;
}

void pac_answer_parse(struct span text, struct pac_answer *answer)
{
    answer->count = 0;
    struct span rest = span_trim(text).length ? text : span_of("DIRECT");
    for (struct span entry; answer->count < PAC_MOST_ROUTES && span_next_word(&rest, ";", &entry);)
        answer->count += parse_route(entry, &answer->routes[answer->count]);
    char shown[160];
    if (!answer->count)
        pac_answer_fail(answer, "answered '%s', which has no usable PROXY, HTTPS, SOCKS5 or DIRECT",
                        text_escape(shown, sizeof shown, text.data, text.length));
}

void pac_answer_fail(struct pac_answer *answer, const char *format, ...)
{
    answer->count = 0;
    va_list args;
    va_start(args, format);
    vsnprintf(answer->problem, sizeof answer->problem, format, args);
    va_end(args);
}
