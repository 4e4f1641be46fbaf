#include "proxy/tunnel/opening.h"

#include <ctype.h>
#include <string.h>

enum {
    RECORD_CHANGE_CIPHER = 20,
    RECORD_HANDSHAKE = 22,
    RECORD_HEADER_BYTES = 5,
    TLS_MAJOR_VERSION = 3,
};

/* Servers skip some records before a hello, and some ignore the version of the first. */
static enum opening_kind scan_record(struct span bytes)
{
    if (bytes.length > 1 && bytes.data[1] == TLS_MAJOR_VERSION)
        return OPENING_TLS;
    if (bytes.length > 1 && (uint8_t)bytes.data[1] >= 0x10)
        return OPENING_OTHER;
    if (bytes.length <= RECORD_HEADER_BYTES)
        return OPENING_MAYBE_TLS;
    bool is_hello = bytes.data[0] == RECORD_HANDSHAKE && bytes.data[RECORD_HEADER_BYTES] == 1 &&
                    (bytes.data[3] || bytes.data[4]);
    return is_hello ? OPENING_TLS : OPENING_OTHER;
}

static bool is_token_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static enum opening_kind judge_word(const struct opening *opening)
{
    struct span word = {opening->word, opening->word_length};
    if (opening->words && word.length == strlen("HTTP/1") && span_starts_nocase(word, "HTTP/") &&
        isdigit((unsigned char)word.data[word.length - 1]))
        return strcmp(opening->method, "PRI") ? OPENING_HTTP1 : OPENING_HTTP2;
    /* HTTP/0.9 has no version, and can still name a host. */
    bool names_host = span_equals_nocase(word, "http://") || span_equals_nocase(word, "https://");
    if (opening->words == 1 && names_host && !strcmp(opening->method, "GET"))
        return OPENING_HTTP1;
    return OPENING_UNCLEAR;
}

static enum opening_kind scan_line_byte(struct opening *opening, char byte)
{
    if (isspace((unsigned char)byte)) {
        if (opening->word_length && !opening->words)
            memcpy(opening->method, opening->word,
                   SMALLER(opening->word_length, sizeof opening->method - 1));
        if (opening->word_length && opening->words < 2)
            opening->words++;
        opening->word_length = 0;
        return byte == '\n' && opening->words ? OPENING_OTHER : OPENING_UNCLEAR;
    }
    if (!opening->words && !is_token_byte(byte))
        return OPENING_OTHER;
    if (opening->word_length == sizeof opening->word)
        return OPENING_UNCLEAR;
    opening->word[opening->word_length++] = byte;
    return judge_word(opening);
}

enum opening_kind opening_scan(struct opening *opening, struct span bytes)
{
    if (!opening->started && bytes.length && bytes.data[0] >= RECORD_CHANGE_CIPHER &&
        bytes.data[0] <= RECORD_HANDSHAKE)
        return scan_record(bytes);
    opening->started |= bytes.length > 0;
    enum opening_kind kind = OPENING_UNCLEAR;
    for (size_t i = 0; i < bytes.length && kind == OPENING_UNCLEAR; i++)
        kind = scan_line_byte(opening, bytes.data[i]);
    return kind;
}
