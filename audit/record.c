#include "audit/record.h"

#include <ctype.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 16,
    KEY_SLOTS = 256,
};

const char *const field_names[FIELDS_KNOWN] = {
    "ts",     "run",     "kind",    "verdict",  "op",         "host",      "port",   "addr",
    "via",    "parent",  "method",  "path",     "status",     "rule",      "reason", "detail",
    "fix",    "pid",     "exe",     "bytes_up", "bytes_down", "ms",        "count",  "seq",
    "number", "user",    "level",   "ppid",     "args",       "cwd",       "chain",  "call",
    "within", "name",    "project", "command",  "open_up",    "open_down", "v",      "hash",
    "prev",   "rotated", "latest",
};

struct scanner {
    const char *at, *end;
};

static bool take_after_space(struct scanner *in, char byte)
{
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\t' || *in->at == '\r'))
        in->at++;
    bool is_next = in->at < in->end && *in->at == byte;
    in->at += is_next;
    return is_next;
}

static inline bool take(struct scanner *in, char byte)
{
    if (in->at == in->end || (uint8_t)*in->at <= ' ')
        return take_after_space(in, byte);
    if (*in->at != byte)
        return false;
    in->at++;
    return true;
}

static bool skip_escape(struct scanner *in)
{
    size_t digits = in->end - in->at > 1 && in->at[1] == 'u' ? 4 : 0;
    if ((size_t)(in->end - in->at) < 2 + digits || !in->at[1] || !strchr("\"\\/bfnrtu", in->at[1]))
        return false;
    for (size_t i = 0; i < digits; i++)
        if (!isxdigit((unsigned char)in->at[2 + i]))
            return false;
    in->at += 2 + digits;
    return true;
}

/* After the opening quote. */
static inline bool scan_string(struct scanner *in, struct span *text)
{
    text->data = in->at;
    for (;;) {
        in->at += json_plain_length((struct span){in->at, (size_t)(in->end - in->at)});
        if (in->at == in->end || *in->at == '"' || (uint8_t)*in->at < ' ')
            break;
        if (*in->at != '\\')
            in->at++;
        else if (!skip_escape(in))
            return false;
    }
    text->length = (size_t)(in->at - text->data);
    return in->at < in->end && *in->at++ == '"';
}

static bool skip_digits(struct scanner *in)
{
    const char *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9')
        in->at++;
    return in->at > start;
}

static bool skip_one_of(struct scanner *in, const char *bytes)
{
    bool is_next = in->at < in->end && (*in->at == bytes[0] || *in->at == bytes[1]);
    in->at += is_next;
    return is_next;
}

static bool scan_literal(struct scanner *in)
{
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; in->at<in->end && * in->at> '9' && i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(in->end - in->at) >= length && !memcmp(in->at, words[i], length)) {
            in->at += length;
            return true;
        }
    }
    skip_one_of(in, "--");
    if (!(skip_one_of(in, "00") || skip_digits(in)) || (skip_one_of(in, "..") && !skip_digits(in)))
        return false;
    if (!skip_one_of(in, "eE"))
        return true;
    skip_one_of(in, "+-");
    return skip_digits(in);
}

static bool scan_members(struct scanner *in, char closing, unsigned depth, struct record *record);

/* Objects and lists are checked, but come out empty. */
static bool scan_value(struct scanner *in, unsigned depth, struct span *value)
{
    if (take(in, '"'))
        return scan_string(in, value);
    *value = (struct span){in->at, 0};
    if (take(in, '{') || take(in, '['))
        return depth < DEEPEST_NESTING &&
               scan_members(in, in->at[-1] == '{' ? '}' : ']', depth + 1, NULL);
    bool is_valid = scan_literal(in);
    value->length = (size_t)(in->at - value->data);
    return is_valid;
}

static size_t slot_of(struct span key)
{
    return ((uint8_t)key.data[0] * 7U + (uint8_t)key.data[key.length - 1] * 31U + key.length * 67) %
           KEY_SLOTS;
}

static enum field field_named(struct span key)
{
    static uint8_t slots[KEY_SLOTS]; /* each a field plus one */
    static bool is_filled;
    for (unsigned field = 0; !is_filled && field < FIELDS_KNOWN; field++) {
        size_t slot = slot_of(span_of(field_names[field]));
        while (slots[slot])
            slot = (slot + 1) % KEY_SLOTS;
        slots[slot] = (uint8_t)(field + 1);
    }
    is_filled = true;
    for (size_t slot = key.length ? slot_of(key) : 0; slots[slot]; slot = (slot + 1) % KEY_SLOTS) {
        const char *name = field_names[slots[slot] - 1];
        size_t same = 0;
        while (same < key.length && name[same] == key.data[same])
            same++;
        if (same == key.length && !name[same])
            return (enum field)(slots[slot] - 1);
    }
    return FIELDS_KNOWN;
}

static bool scan_members(struct scanner *in, char closing, unsigned depth, struct record *record)
{
    if (take(in, closing))
        return true;
    do {
        struct span key = {"", 0};
        struct span value;
        if ((closing == '}' && !(take(in, '"') && scan_string(in, &key) && take(in, ':'))) ||
            !scan_value(in, depth, &value))
            return false;
        enum field field = record ? field_named(key) : FIELDS_KNOWN;
        if (field < FIELDS_KNOWN)
            record->of[field] = value;
    } while (take(in, ','));
    return take(in, closing);
}

bool record_parse(struct span line, struct record *record)
{
    struct scanner in = {line.data, line.data + line.length};
    record->line = line;
    for (size_t i = 0; i < FIELDS_KNOWN; i++)
        record->of[i] = (struct span){"", 0};
    if (!take(&in, '{') || !scan_members(&in, '}', 0, record) || take(&in, '\n') || in.at != in.end)
        return false;
    record->verdict = record_is(record, FIELD_VERDICT, "allow")        ? VERDICT_ALLOW
                      : record_is(record, FIELD_VERDICT, "deny")       ? VERDICT_DENY
                      : record_is(record, FIELD_VERDICT, "would-deny") ? VERDICT_WOULD_DENY
                      : record_is(record, FIELD_VERDICT, "error")      ? VERDICT_ERROR
                                                                       : VERDICT_NONE;
    return record_number(record, FIELD_V) && record->of[FIELD_KIND].length &&
           time_parse(record->of[FIELD_TS], &record->time_ms);
}

/* Inside a string its quotes would be escaped, so a workload cannot fake such a start. */
bool record_salvage(struct span line, struct record *record)
{
    static const char opening[] = "{\"v\":";
    const char *last = NULL;
    for (const char *at; (at = memmem(line.data, line.length, opening, strlen(opening)));) {
        last = at;
        line = span_from(line, (size_t)(at - line.data) + 1);
    }
    return last && record_parse((struct span){last, line.length + 1}, record);
}

uint64_t record_number(const struct record *record, enum field field)
{
    uint64_t number;
    return span_to_number(record->of[field], INT64_MAX, &number) ? number : 0;
}

uint64_t record_weight(const struct record *record)
{
    uint64_t count = record_number(record, FIELD_COUNT);
    return LARGER(count, 1);
}

static uint32_t take_code_unit(struct span *text)
{
    char digits[5] = "";
    memcpy(digits, text->data + 2, 4);
    *text = span_from(*text, 6);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void add_utf8(uint32_t point, struct buffer *out)
{
    unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    buffer_add_u8(out, more ? (0xff80U >> more) | point >> (6 * more) : point);
    while (more--)
        buffer_add_u8(out, 0x80 | (point >> (6 * more) & 0x3f));
}

static void decode(struct span text, struct buffer *out)
{
    static const char letters[] = "bfnrt";
    while (text.length) {
        bool is_escape = text.data[0] == '\\';
        if (is_escape && text.data[1] == 'u') {
            uint32_t point = take_code_unit(&text);
            if (point >> 10 == 0xd800 >> 10 && text.length >= 6 && !memcmp(text.data, "\\u", 2))
                point = 0x10000 + ((point & 0x3ff) << 10) + (take_code_unit(&text) & 0x3ff);
            add_utf8(point, out);
            continue;
        }
        const char *letter = is_escape ? strchr(letters, text.data[1]) : NULL;
        buffer_add(out, letter ? &"\b\f\n\r\t"[letter - letters] : text.data + is_escape, 1);
        text = span_from(text, 1U + is_escape);
    }
}

bool record_is_plain(struct span value)
{
    return json_plain_length(value) == value.length;
}

void record_show(struct span value, struct buffer *out)
{
    if (record_is_plain(value)) {
        buffer_add_span(out, value);
        return;
    }
    AUTO_BUFFER struct buffer bytes = {0};
    decode(value, &bytes);
    size_t size = 4 * buffer_length(&bytes) + 8;
    char *room = buffer_reserve(out, size);
    if (room)
        buffer_commit(
            out, strlen(text_escape(room, size, buffer_span(&bytes).data, buffer_length(&bytes))));
    out->failed |= bytes.failed;
}

char *record_text(const struct record *record, enum field field, char *out, size_t size)
{
    AUTO_BUFFER struct buffer shown = {0};
    record_show(record->of[field], &shown);
    return text_escape(out, size, buffer_span(&shown).data, buffer_length(&shown));
}
