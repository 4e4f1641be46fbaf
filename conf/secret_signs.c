#include "conf/secret_signs.h"

#include "conf/known_tokens.h"
#include "conf/secret_names.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

enum {
    LEAST_TOKEN_TAIL = 12,
    LEAST_RANDOM_BYTES = 20,
    LONGEST_NAME = 128,
};

#define ENDS_WORD " \t\r\n\"'`<>\\"
#define ENDS_VALUE ENDS_WORD ";&|(){}"

static struct span first_bytes(struct span text, size_t length)
{
    return (struct span){text.data, SMALLER(length, text.length)};
}

static struct span up_to(struct span text, const char *bytes)
{
    return first_bytes(text, span_find(text, bytes));
}

static bool starts_with_any(struct span text, const char *bytes)
{
    return text.length && text.data[0] && strchr(bytes, text.data[0]);
}

static struct span skip(struct span text, const char *bytes)
{
    while (starts_with_any(text, bytes))
        text = span_from(text, 1);
    return text;
}

static size_t count_of(struct span text, int (*is_kind)(int))
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += is_kind((unsigned char)text.data[i]) != 0;
    return count;
}

/* Letters, digits and the punctuation of names and tokens. */
static struct span take_word(struct span text)
{
    size_t length = 0;
    while (length < text.length && (isalnum((unsigned char)text.data[length]) ||
                                    starts_with_any(span_from(text, length), "_-.")))
        length++;
    return first_bytes(text, length);
}

/* Unlike a word of a sentence. */
static bool is_made_up(struct span value)
{
    return value.length >= SECRET_LEAST_BYTES && count_of(value, isalpha) &&
           (count_of(value, isdigit) ||
            (count_of(span_from(value, 1), isupper) && count_of(value, islower)));
}

/* Hashes and UUIDs have one case. CamelCase changes between cases and digits far less often. */
static bool is_random(struct span value)
{
    size_t changes = 0;
    for (size_t i = 0; i < value.length; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        unsigned char before = i ? (unsigned char)value.data[i - 1] : 0;
        if (!text_is_token_byte(value.data[i]))
            return false;
        changes += isalnum(before) && isalnum(byte) &&
                   (!isdigit(before) != !isdigit(byte) || (islower(before) && isupper(byte)));
    }
    return value.length >= LEAST_RANDOM_BYTES && !starts_with_any(value, "/~.") &&
           count_of(value, islower) >= value.length / 8 &&
           count_of(value, isupper) >= value.length / 8 && changes >= value.length / 4;
}

static bool is_trivial(struct span value)
{
    static const char *const words[] = {"",   "0",  "1",   "true", "false", "yes",
                                        "no", "on", "off", "none", "null",  "changeit"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_equals_nocase(value, words[i]))
            return true;
    return false;
}

static bool is_path(struct span value)
{
    return starts_with_any(value, "/~") || span_starts_nocase(value, "$HOME/") ||
           span_starts_nocase(value, "${HOME}/");
}

static bool is_harmless(struct secret_search search, struct span value)
{
    return is_trivial(value) || stand_ins_match(search.stand_ins, value) ||
           (search.expands && starts_with_any(value, "$"));
}

/* A password can hold a '/' that nobody has encoded. No port follows its ':' then. */
static struct span login_of(struct span url)
{
    struct span authority = up_to(url, "/");
    struct span port = span_from(authority, span_find(authority, ":") + 1);
    bool goes_on = count_of(port, isalpha) && span_find(authority, "@[$") == authority.length;
    struct span login = goes_on ? first_bytes(url, span_find(url, "@") + 1) : authority;
    while (login.length && login.data[login.length - 1] != '@')
        login.length--;
    return login;
}

static bool find_in_url(struct secret_search search, struct span url, struct secret_sign *sign)
{
    struct span login = login_of(url);
    struct span both = first_bytes(login, login.length ? login.length - 1 : 0);
    struct span user = up_to(both, ":");
    struct span password = span_from(both, user.length + 1);
    *sign = (struct secret_sign){login, true};
    if ((password.length && !stand_ins_match(search.stand_ins, password) &&
         !(search.expands && starts_with_any(password, "$")) &&
         !span_equals(password, "x-oauth-basic")) ||
        (user.length >= LEAST_TOKEN_TAIL && is_made_up(user) && !is_harmless(search, user) &&
         !stand_ins_match(search.stand_ins, password)))
        return true;
    struct span path = span_from(url, login.length);
    path = up_to(span_from(path, span_find(path, "/")), "?");
    sign->is_login = false;
    for (bool is_token = false; span_next_word(&path, "/", &sign->place);
         is_token = span_equals(sign->place, "t")) /* as conda's channels have it */
        if ((is_random(sign->place) || (is_token && is_made_up(take_word(sign->place)))) &&
            !is_harmless(search, sign->place = up_to(sign->place, ENDS_VALUE)))
            return true;
    return false;
}

static bool find_private_key(struct span text, struct span *place)
{
    struct span title = up_to(span_from(text, strlen("-----BEGIN ")), "-");
    if (!span_starts_nocase(text, "-----BEGIN ") ||
        !memmem(title.data, title.length, "PRIVATE KEY", strlen("PRIVATE KEY")))
        return false;
    *place = up_to(text, "\"'`<");
    const char *end = memmem(place->data, place->length, "-----END ", strlen("-----END "));
    place->length = end ? (size_t)(end - text.data) : place->length;
    return true;
}

static bool is_token(struct span word)
{
    size_t prefix = word.length > LEAST_TOKEN_TAIL ? known_token_prefix_length(word) : 0;
    return prefix && word.length - prefix >= LEAST_TOKEN_TAIL &&
           (is_made_up(span_from(word, prefix)) || span_starts_nocase(word, "AKIA"));
}

bool secret_signs_is_token(struct span value)
{
    return take_word(value).length == value.length && is_token(value);
}

/* A closing quote is followed by a space or by more of the command, and so starts no value. */
static struct span take_value(struct span text)
{
    struct span inner = skip(text, "\\");
    if (!starts_with_any(inner, "\"'"))
        return up_to(text, ENDS_VALUE);
    char ends[] = {inner.data[0], '\n', '\\', '\0'};
    struct span value = up_to(span_from(inner, 1), ends);
    bool is_closed =
        starts_with_any(span_from(inner, value.length + 1), (char[]){ends[0], '\\', 0});
    return is_closed && !starts_with_any(value, " \t);|&,") ? up_to(value, "\"'`")
                                                            : first_bytes(value, 0);
}

static bool is_scheme(struct span word)
{
    return span_equals_nocase(word, "Bearer") || span_equals_nocase(word, "Basic") ||
           span_equals(word, "token");
}

/* Of what stands between a name and the value assigned to it, also in an array; or 0. */
static size_t assignment_length(struct span rest)
{
    static const char *const signs[] = {"=", ":=", ":-", "+=", "]=", "]+=", "\"]=", "']="};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (span_starts_nocase(rest, signs[i]))
            return strlen(signs[i]);
    return 0;
}

/* NAME=VALUE, ${NAME:-VALUE}, "NAME": "VALUE", a header, or an option and its argument. */
static bool find_after_name(struct span name, struct span rest, struct span *place)
{
    bool is_assigned = assignment_length(rest) > 0;
    bool is_argument = starts_with_any(rest, " ") && span_starts_nocase(name, "--");
    struct span after_gap = skip(rest, "\\\"' \t");
    bool is_described = starts_with_any(after_gap, ":=");
    if (is_assigned)
        *place = take_value(span_from(rest, assignment_length(rest)));
    else if (is_argument || is_described || (is_scheme(name) && starts_with_any(rest, " ")))
        *place = take_value(skip(is_described ? span_from(after_gap, 1) : rest, " \t"));
    else
        return false;
    if (!is_assigned && !is_described && !is_argument)
        return is_made_up(*place);
    enum secret_name verdict = secret_name_judge(name);
    if (!verdict || starts_with_any(*place, "-=") || is_path(*place))
        return false;
    bool is_quoted =
        is_described && !is_assigned && place->length && strchr("\"'", place->data[-1]);
    return is_made_up(*place) ||
           (verdict == SECRET_NAME_YES && (is_assigned || is_argument || is_quoted));
}

/* As in `npm config set _authToken VALUE`. A list of names, as after `export`, has one case. */
static bool find_after_key(struct span key, struct span rest, struct span *place)
{
    if (!starts_with_any(rest, " ") || span_find(key, "._") == key.length ||
        !count_of(key, islower))
        return false;
    *place = take_value(skip(rest, " "));
    return is_made_up(*place) && count_of(*place, islower) && !starts_with_any(*place, "-.") &&
           !is_path(*place) && secret_name_judge(key) == SECRET_NAME_YES;
}

/* Options of single programs, whose names say nothing. */
static bool find_in_command(struct span word, struct span rest, struct span *place)
{
    bool is_curl = span_equals(word, "curl");
    bool is_redis = span_equals(word, "redis-cli") || span_equals(word, "valkey-cli");
    bool has_gap = is_redis || span_equals(word, "sshpass") ||
                   (span_equals(word, "docker") && span_starts_nocase(rest, " login "));
    if (!is_curl && !has_gap && !span_starts_nocase(word, "mysql"))
        return false;
    struct span option;
    for (rest = up_to(rest, "\n;|&"); span_next_word(&rest, " \t", &option);) {
        if (is_curl && (span_equals(option, "-u") || span_equals(option, "--user"))) {
            struct span login = take_value(skip(rest, " \t"));
            *place = span_from(login, span_find(login, ":") + 1);
            return true;
        }
        if (!is_curl && option.length >= 2 && !memcmp(option.data, is_redis ? "-a" : "-p", 2)) {
            *place = take_value(has_gap && option.length == 2 ? skip(rest, " \t")
                                                              : span_from(option, 2));
            return true;
        }
    }
    return false;
}

static bool find_at_word(struct secret_search search, struct span text, struct span word,
                         struct secret_sign *sign)
{
    struct span rest = span_from(text, word.length);
    if (span_starts_nocase(rest, "://"))
        return find_in_url(search, up_to(span_from(rest, 3), ENDS_WORD), sign);
    *sign = (struct secret_sign){word, false};
    bool is_found = is_token(word) || find_private_key(text, &sign->place) ||
                    (word.length <= LONGEST_NAME && (find_after_name(word, rest, &sign->place) ||
                                                     find_after_key(word, rest, &sign->place) ||
                                                     find_in_command(word, rest, &sign->place)));
    return is_found && !is_harmless(search, sign->place);
}

bool secret_signs_find(struct secret_search search, struct span text, struct secret_sign *sign)
{
    bool found = false;
    /* A sign can lie beyond its name, so the words in between may hold an earlier one. */
    while (text.length && !(found && text.data >= sign->place.data)) {
        struct span word = take_word(text);
        struct secret_sign next;
        if (word.length && find_at_word(search, text, word, &next) &&
            (!found || next.place.data < sign->place.data)) {
            *sign = next;
            found = true;
        }
        text = span_from(text, LARGER(word.length, 1));
    }
    return found;
}

bool secret_signs_mark_value(struct secret_search search, struct span name, struct span value)
{
    if (is_harmless(search, value))
        return false;
    enum secret_name verdict = secret_name_judge(name);
    if (verdict == SECRET_NAME_YES)
        return !span_equals(name, "PWD") && !span_equals(name, "OLDPWD");
    if (verdict == SECRET_NAME_NO || is_path(value) || value.length < SECRET_LEAST_BYTES)
        return is_random(value);
    /* Scripts call many things a key, but export few of them. */
    return count_of(name, islower) ? is_made_up(value) && span_find(value, " ${(") == value.length
                                   : count_of(value, isalpha) > 0;
}

bool secret_signs_in_variable(struct secret_search search, struct span name, struct span value)
{
    return secret_signs_mark_value(search, name, value) ||
           secret_signs_find(search, value, &(struct secret_sign){0});
}
