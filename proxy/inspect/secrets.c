#include "proxy/inspect/secrets.h"

#include "base/base64.h"
#include "base/list.h"
#include "conf/known_tokens.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_FIRST_WORD = 6,
    LEAST_RANDOM_RUN = 16,
};

/* Takes a word and the '_' or '-' after it. Only known ones may follow the first. */
static size_t prefix_word(struct span rest, bool is_first)
{
    char word[16];
    size_t length = span_find(rest, "_-");
    if (length == rest.length || !text_format(word, sizeof word, "%.*s", (int)length, rest.data))
        return 0;
    bool is_plain = length && length <= LONGEST_FIRST_WORD &&
                    (strspn(word, "abcdefghijklmnopqrstuvwxyz") == length ||
                     strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == length);
    bool is_known =
        value_lists("ant,api03,oat01,admin01,admin,proj,svcacct,pat,live,test,or,v1", word);
    return (is_first ? is_plain : is_known) ? length + 1 : 0;
}

/* The first word of a passphrase is part of the secret, but not that of a generated token. */
static bool is_generated(struct span value)
{
    size_t run = 0;
    bool has_digit = false;
    for (size_t i = 0; i < value.length && !(has_digit && run >= LEAST_RANDOM_RUN); i++) {
        run = isalnum((unsigned char)value.data[i]) ? run + 1 : 0;
        has_digit = run && (has_digit || isdigit((unsigned char)value.data[i]));
    }
    return (has_digit && run >= LEAST_RANDOM_RUN) || known_token_prefix_length(value);
}

/* The part that only says what kind of token this is, as in ghp_ and sk-ant-api03-. */
static size_t prefix_length(struct span value)
{
    static const char *const unseparated[] = {"AKIA", "ASIA", "AIza", "SG.", "ya29.", "eyJ"};
    size_t most = value.length - SECRET_LEAST_BYTES;
    for (size_t i = 0; i < COUNT_OF(unseparated); i++)
        if (strlen(unseparated[i]) <= most &&
            !memcmp(value.data, unseparated[i], strlen(unseparated[i])))
            return strlen(unseparated[i]);
    size_t length = 0;
    if (!is_generated(value))
        return 0;
    for (size_t word;
         (word = prefix_word(span_from(value, length), !length)) && length + word <= most;)
        length += word;
    size_t known = known_token_prefix_length(value);
    return known <= most ? LARGER(length, known) : length;
}

static void fill_stand_in(struct secret *secret, const uint8_t *key, struct span value)
{
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t choices = 16;
    for (size_t i = secret->prefix_length; i < value.length; i++)
        choices = isxdigit((unsigned char)value.data[i]) ? choices : strlen(letters);
    memcpy(secret->stand_in, value.data, secret->prefix_length);
    for (size_t i = secret->prefix_length; i < value.length; i++) {
        char position[32];
        uint8_t digest[DIGEST_BYTES];
        text_format(position, sizeof position, "%zu %zu ", value.length, i);
        const struct span parts[] = {
            {(const char *)key, DIGEST_BYTES}, span_of(position), span_of(secret->name)};
        digest_bytes(parts, COUNT_OF(parts), digest);
        secret->stand_in[i] = letters[(size_t)(digest[0] << 8 | digest[1]) % choices];
    }
}

struct secret *secrets_add(struct secrets *secrets, const char *name, struct span value)
{
    struct secret *items = array_grow(secrets->items, secrets->count, sizeof *items);
    if (!items)
        return NULL;
    secrets->items = items;
    struct secret *secret = &items[secrets->count++];
    *secret = (struct secret){.name = strdup(name),
                              .stand_in = calloc(1, value.length + 1),
                              .length = value.length,
                              .prefix_length = prefix_length(value)};
    if (!secret->name || !secret->stand_in)
        return NULL;
    fill_stand_in(secret, secrets->key, value);
    return secret;
}

static struct replacement *add_replacement(struct replacements *replacements, const char *real,
                                           const char *stand_in, size_t length,
                                           size_t public_length)
{
    struct replacement *items = array_grow(replacements->items, replacements->count, sizeof *items);
    if (!items)
        return NULL;
    replacements->items = items;
    struct replacement *one = &items[replacements->count++];
    for (; one > items && one[-1].length < length; one--)
        one[0] = one[-1];
    *one = (struct replacement){strndup(real, length), strndup(stand_in, length), length,
                                public_length, true};
    for (size_t i = 0; i < length; i++)
        one->is_token &= text_is_token_byte(real[i]);
    return one->real && one->stand_in ? one : NULL;
}

static void encode_after(size_t offset, struct span value, struct buffer *out)
{
    AUTO_BUFFER struct buffer shifted = {0};
    buffer_add(&shifted, "..", offset);
    buffer_add_span(&shifted, value);
    base64_encode(buffer_span(&shifted), out);
    out->failed |= shifted.failed;
}

/* An echo of Basic credentials has the value in Base64, at one of three offsets. */
static bool add_encoded(struct secrets *secrets, const struct secret *secret, size_t offset)
{
    AUTO_BUFFER struct buffer real = {0};
    AUTO_BUFFER struct buffer stand_in = {0};
    encode_after(offset, (struct span){secret->real, secret->length}, &real);
    encode_after(offset, span_of(secret->stand_in), &stand_in);
    size_t first = (8 * offset + 5) / 6;
    size_t end = 8 * (offset + secret->length) / 6;
    size_t public_end = LARGER(first, 8 * (offset + secret->prefix_length) / 6);
    return !real.failed && !stand_in.failed &&
           add_replacement(&secrets->replacements, buffer_span(&real).data + first,
                           buffer_span(&stand_in).data + first, end - first, public_end - first);
}

bool secrets_set_value(struct secrets *secrets, struct secret *secret, const char *value)
{
    const struct replacement *plain = add_replacement(
        &secrets->replacements, value, secret->stand_in, secret->length, secret->prefix_length);
    secret->real = plain ? plain->real : NULL;
    return plain && add_encoded(secrets, secret, 0) && add_encoded(secrets, secret, 1) &&
           add_encoded(secrets, secret, 2);
}

bool secret_is_for(const struct secret *secret, const struct endpoint *target)
{
    return ruleset_match(&secret->hosts, &target->host, target->port);
}

static bool find_verbatim(const struct secret *secret, char *bytes, size_t length,
                          bool inserts_real)
{
    return text_overwrite_all(bytes, length, span_of(secret->stand_in),
                              inserts_real ? secret->real : secret->stand_in);
}

bool secret_find(const struct secret *secret, char *value, size_t length, bool inserts_real)
{
    struct span whole = {value, length};
    bool found = find_verbatim(secret, value, length, inserts_real);
    struct span encoded = span_trim(span_from(whole, strlen("Basic ")));
    AUTO_BUFFER struct buffer login = {0};
    if (!span_starts_nocase(whole, "Basic ") || !base64_decode(encoded, &login) ||
        !find_verbatim(secret, buffer_bytes(&login), buffer_length(&login), inserts_real))
        return found;
    AUTO_BUFFER struct buffer anew = {0};
    base64_encode(buffer_span(&login), &anew);
    if (inserts_real && !anew.failed)
        memcpy(value + (encoded.data - value), buffer_span(&anew).data,
               SMALLER(encoded.length, buffer_length(&anew)));
    return true;
}

void secrets_clear(struct secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        free(secrets->items[i].name);
        free(secrets->items[i].stand_in);
        ruleset_clear(&secrets->items[i].hosts);
    }
    for (size_t i = 0; i < secrets->replacements.count; i++) {
        free(secrets->replacements.items[i].real);
        free(secrets->replacements.items[i].stand_in);
    }
    free(secrets->items);
    free(secrets->replacements.items);
    *secrets = (struct secrets){0};
}
