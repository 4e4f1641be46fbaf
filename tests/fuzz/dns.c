/* DNS: the judged name is the one asked for, and an answer is small, fitting and no query. */
#include "fuzz.h"

#include "base/cursor.h"
#include "proxy/dns/message.h"

#include <string.h>

enum {
    HEADER_BYTES = 12,
    RECORD_BYTES = 12, /* without the address */
    MOST_UDP_BYTES = 512,
};

/* A dot within a label must not pass for the end of one. */
static void check_name(const struct dns_query *query)
{
    AUTO_BUFFER struct buffer name = {0};
    struct cursor question = {.rest = query->question};
    for (struct span label; (label = cursor_vector(&question, 1).rest).length;) {
        REQUIRE(label.length <= 63);
        buffer_add_text(&name, buffer_length(&name) ? "." : "");
        for (size_t i = 0; i < label.length; i++)
            buffer_add(&name, label.data[i] == '.' ? "\\" : label.data + i, 1);
    }
    REQUIRE(same_bytes(buffer_span(&name), (struct span){query->name, query->name_length}));
    REQUIRE(cursor_number(&question, 2) == query->type);
    REQUIRE(question.rest.length == 2);
}

static void check_answer(struct span input, const struct dns_query *query, enum dns_code code,
                         const struct ip *address)
{
    AUTO_BUFFER struct buffer written = {0};
    dns_write_answer(query, code, address, &written);
    REQUIRE(buffer_length(&written) <= MOST_UDP_BYTES);
    REQUIRE(dns_parse_query(buffer_span(&written), &(struct dns_query){0}) == DNS_IGNORE);

    struct cursor answer = {.rest = buffer_span(&written)};
    REQUIRE(same_bytes(cursor_take(&answer, 2), (struct span){input.data, 2}));
    REQUIRE((cursor_number(&answer, 2) & 0xf) == (unsigned)code);
    REQUIRE(cursor_number(&answer, 2) == (query->question.length > 0));
    REQUIRE(cursor_number(&answer, 2) == (address->length > 0));
    REQUIRE(cursor_number(&answer, 4) == 0);
    struct span asked = span_from(input, HEADER_BYTES);
    size_t length = query->question.length;
    REQUIRE(same_bytes(cursor_take(&answer, length), take_piece(&asked, length)));
    cursor_take(&answer, address->length ? RECORD_BYTES : 0);
    REQUIRE(same_bytes(answer.rest, (struct span){(const char *)address->bytes, address->length}));
}

void fuzz_dns(struct span input)
{
    struct dns_query query;
    enum dns_code code = dns_parse_query(input, &query);
    REQUIRE(query.name_length < sizeof query.name && !query.name[query.name_length]);
    REQUIRE((code == DNS_IGNORE) == (input.length < HEADER_BYTES || input.data[2] & 0x80));
    if (code == DNS_IGNORE)
        return;
    check_answer(input, &query, code, &(struct ip){0});
    if (code != DNS_NO_ERROR)
        return;
    check_name(&query);
    check_answer(input, &query, code,
                 query.type == DNS_TYPE_AAAA ? &IP_LOOPBACK_V6 : &IP_LOOPBACK_V4);
}
