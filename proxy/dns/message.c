#include "proxy/dns/message.h"

#include "base/cursor.h"

enum {
    FLAG_RESPONSE = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_AUTHORITATIVE = 0x0400,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
    CLASS_INTERNET = 1,
    POINTER_TO_QUESTION = 0xc00c,
    LONGEST_LABEL = 63,
    LIFETIME_SECONDS = 60,
};

/* The question is the first name in a message, so a compression pointer in it is an error. */
static bool read_name(struct cursor *cursor, struct dns_query *query)
{
    for (struct span label; (label = cursor_vector(cursor, 1).rest).length;) {
        if (label.length > LONGEST_LABEL ||
            query->name_length + label.length >= sizeof query->name - 1)
            return false;
        if (query->name_length)
            query->name[query->name_length++] = '.';
        for (size_t i = 0; i < label.length; i++)
            query->name[query->name_length++] = (char)(label.data[i] == '.' ? '\\' : label.data[i]);
    }
    return true;
}

enum dns_code dns_parse_query(struct span bytes, struct dns_query *query)
{
    struct cursor cursor = {.rest = bytes};
    *query = (struct dns_query){.id = cursor_number(&cursor, 2)};
    query->flags = cursor_number(&cursor, 2);
    uint32_t questions = cursor_number(&cursor, 2);
    cursor_take(&cursor, 6); /* the other counts */
    if (cursor.ran_out || query->flags & FLAG_RESPONSE)
        return DNS_IGNORE;
    if (query->flags & FLAG_OPCODE)
        return DNS_NOT_IMPLEMENTED;

    struct span start = cursor.rest;
    bool named = read_name(&cursor, query);
    query->type = cursor_number(&cursor, 2);
    uint32_t class = cursor_number(&cursor, 2);
    if (questions != 1 || !named || cursor.ran_out)
        return DNS_FORMAT_ERROR;
    query->question = (struct span){start.data, start.length - cursor.rest.length};
    return class == CLASS_INTERNET ? DNS_NO_ERROR : DNS_NOT_IMPLEMENTED;
}

void dns_write_answer(const struct dns_query *query, enum dns_code code, const struct ip *address,
                      struct buffer *out)
{
    unsigned flags = FLAG_RESPONSE | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE |
                     (query->flags & (FLAG_OPCODE | FLAG_RECURSION_DESIRED)) | (unsigned)code;
    const unsigned header[] = {query->id,           flags, query->question.length > 0,
                               address->length > 0, 0,     0};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buffer_add_u16(out, header[i]);
    buffer_add_span(out, query->question);
    if (!address->length)
        return;
    const unsigned record[] = {POINTER_TO_QUESTION, query->type,    CLASS_INTERNET, 0,
                               LIFETIME_SECONDS,    address->length};
    for (size_t i = 0; i < COUNT_OF(record); i++)
        buffer_add_u16(out, record[i]);
    buffer_add(out, address->bytes, address->length);
}
