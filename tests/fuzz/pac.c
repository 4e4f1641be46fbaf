/* What a PAC script returns: no route is made up, a failure is safe to show, and order is kept. */
#include "fuzz.h"

#include "proxy/pac/answer.h"

static bool says_direct(struct span text)
{
    for (struct span entry; span_next_word(&text, ";", &entry);)
        if (span_equals_nocase(span_trim(entry), "DIRECT"))
            return true;
    return false;
}

static void add_route(struct buffer *text, const struct pac_route *route)
{
    char address[ENDPOINT_TEXT_SIZE];
    if (route->protocol == PARENT_NONE)
        buffer_add_text(text, "DIRECT;");
    else
        buffer_format(text, "%s %s;",
                      route->protocol == PARENT_HTTP    ? "PROXY"
                      : route->protocol == PARENT_HTTPS ? "HTTPS"
                                                        : "SOCKS5",
                      endpoint_format(&route->endpoint, address));
}

void fuzz_pac(struct span input)
{
    struct pac_answer answer = {0};
    struct pac_answer again = {0};
    AUTO_BUFFER struct buffer text = {0};
    pac_answer_parse(input, &answer);
    REQUIRE(answer.count || (*answer.problem && is_harmless(span_of(answer.problem))));
    for (size_t i = 0; i < answer.count; i++) {
        const struct pac_route *route = &answer.routes[i];
        REQUIRE(route->protocol == PARENT_NONE ? says_direct(input) || !span_trim(input).length
                                               : route->endpoint.port != 0);
        add_route(&text, route);
    }
    buffer_add_text(&text, "unusable");
    pac_answer_parse(buffer_span(&text), &again);
    REQUIRE(again.count == answer.count);
    for (size_t i = 0; i < answer.count; i++)
        REQUIRE(again.routes[i].protocol == answer.routes[i].protocol &&
                endpoint_equals(&again.routes[i].endpoint, &answer.routes[i].endpoint));
}
