#include "proxy/tunnel/protocol.h"

#include <ctype.h>
#include <string.h>

enum {
    RECORD_CHANGE_CIPHER = 20,
    RECORD_HANDSHAKE = 22,
    RECORD_HEADER_BYTES = 5,
    TLS_MAJOR_VERSION = 3,
};

/* Servers skip some records before a hello, and some ignore the version of the first. */
static enum tunnel_protocol scan_record(struct span bytes)
{
    if (bytes.length > 1 && bytes.data[1] == TLS_MAJOR_VERSION)
        return PROTOCOL_TLS;
    if (bytes.length > 1 && (uint8_t)bytes.data[1] >= 0x10)
        return PROTOCOL_OTHER;
    if (bytes.length <= RECORD_HEADER_BYTES)
        return PROTOCOL_MAYBE_TLS;
    bool is_hello = bytes.data[0] == RECORD_HANDSHAKE && bytes.data[RECORD_HEADER_BYTES] == 1 &&
                    (bytes.data[3] || bytes.data[4]);
    return is_hello ? PROTOCOL_TLS : PROTOCOL_OTHER;
}

static bool is_token_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static enum tunnel_protocol classify_word(const struct protocol_detector *detector)
{
    struct span word = {detector->word, detector->word_length};
    if (detector->words && word.length == strlen("HTTP/1") && span_starts_nocase(word, "HTTP/") &&
        isdigit((unsigned char)word.data[word.length - 1]))
        return strcmp(detector->method, "PRI") ? PROTOCOL_HTTP1 : PROTOCOL_HTTP2;
    /* HTTP/0.9 has no version, and can still name a host. */
    bool names_host = span_equals_nocase(word, "http://") || span_equals_nocase(word, "https://");
    if (detector->words == 1 && names_host && !strcmp(detector->method, "GET"))
        return PROTOCOL_HTTP1;
    return PROTOCOL_UNCLEAR;
}

static enum tunnel_protocol scan_line_byte(struct protocol_detector *detector, char byte)
{
    if (isspace((unsigned char)byte)) {
        if (detector->word_length && !detector->words)
            memcpy(detector->method, detector->word,
                   SMALLER(detector->word_length, sizeof detector->method - 1));
        if (detector->word_length && detector->words < 2)
            detector->words++;
        detector->word_length = 0;
        return byte == '\n' && detector->words ? PROTOCOL_OTHER : PROTOCOL_UNCLEAR;
    }
    if (!detector->words && !is_token_byte(byte))
        return PROTOCOL_OTHER;
    if (detector->word_length == sizeof detector->word)
        return PROTOCOL_UNCLEAR;
    detector->word[detector->word_length++] = byte;
    return classify_word(detector);
}

enum tunnel_protocol protocol_detect(struct protocol_detector *detector, struct span bytes)
{
    if (!detector->started && bytes.length && bytes.data[0] >= RECORD_CHANGE_CIPHER &&
        bytes.data[0] <= RECORD_HANDSHAKE)
        return scan_record(bytes);
    detector->started |= bytes.length > 0;
    enum tunnel_protocol kind = PROTOCOL_UNCLEAR;
    for (size_t i = 0; i < bytes.length && kind == PROTOCOL_UNCLEAR; i++)
        kind = scan_line_byte(detector, bytes.data[i]);
    return kind;
}
