#include "conf/argument_mask.h"

#include "base/path.h"
#include "conf/secret_names.h"
#include "conf/secret_signs.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

#define CUT_MARK "..."
#define SPACES " \t\r\n"

enum {
    /* Masking makes a text at most three times as long, and quoting four times. */
    WORD_SIZE = 3 * ARGUMENTS_MOST_READ + 8,
    LINE_SIZE = ARGUMENTS_TEXT_SIZE + 4 * WORD_SIZE,
};

/* A word is cut only at a space, since the first half of a secret would not be recognised. */
void arguments_pack(char *const *until_null, struct buffer *words)
{
    for (size_t room = ARGUMENTS_MOST_READ; *until_null; until_null++) {
        size_t length = strlen(*until_null);
        bool is_cut = length >= room;
        for (length = is_cut ? room : length; is_cut && length; length--)
            if (strchr(SPACES, (*until_null)[length - 1]))
                break;
        buffer_add(words, *until_null, length);
        if (length || !is_cut)
            buffer_add_u8(words, '\0');
        if (is_cut) {
            buffer_add(words, CUT_MARK, sizeof CUT_MARK);
            return;
        }
        room -= length + 1;
    }
}

/* `text` holds `size` bytes. Returns what follows the stars. */
static char *mask(char *text, size_t size, char *start, size_t length)
{
    size_t rest = strlen(start + length) + 1;
    size_t stars = (size_t)(start - text) + 3 + rest <= size ? 3 : SMALLER(length, 3);
    if (!length)
        return start;
    memmove(start + stars, start + length, rest);
    memset(start, '*', stars);
    return start + stars;
}

static void mask_rest(char *word, char *start)
{
    mask(word, WORD_SIZE, start, strlen(start));
}

/* A password may hold any byte, so its end is the last '@'. A port is no start of one. */
static size_t login_length(const char *url, size_t length)
{
    size_t colon = strcspn(url, ":/[");
    size_t digits = url[colon] == ':' ? strspn(url + colon + 1, "0123456789") : 0;
    if (colon >= length || url[colon] != ':' || (digits && strchr("/?", url[colon + 1 + digits])))
        return 0;
    while (length > colon && url[length - 1] != '@')
        length--;
    return length > colon ? length - 1 : 0;
}

static void mask_urls(char *word)
{
    for (char *url = word; (url = strstr(url, "://"));) {
        /* In a word that is one URL, even a space can be part of the password. */
        bool is_whole = (size_t)(url - word) < strcspn(word, SPACES);
        url += strlen("://");
        url = mask(word, WORD_SIZE, url,
                   login_length(url, is_whole ? strlen(url) : strcspn(url, SPACES)));
        char *query = url + strcspn(url, "?" SPACES);
        if (*query == '?')
            url = mask(word, WORD_SIZE, query + 1, strcspn(query + 1, "\"'" SPACES));
    }
}

static void mask_signs(char *text, size_t size)
{
    static const struct stand_ins none;
    struct secret_sign sign;
    for (char *rest = text;
         secret_signs_find((struct secret_search){&none, false}, span_of(rest), &sign);)
        rest = mask(text, size, rest + (sign.place.data - rest), sign.place.length - sign.is_login);
}

static bool is_option_for_secret(const char *program, struct span name)
{
    static const char *const of_curl[] = {"-u",       "--user",         "-U", "--proxy-user", "-b",
                                          "--cookie", "--oauth2-bearer"};
    for (size_t i = 0; !strcmp(program, "curl") && i < COUNT_OF(of_curl); i++)
        if (span_equals(name, of_curl[i]))
            return true;
    return span_starts_nocase(name, "-") && span_find(name, "=" SPACES) == name.length &&
           !span_starts_nocase(name, "--no-") && secret_name_judge(name) == SECRET_NAME_YES;
}

/* NAME=VALUE or a header, as a whole word, so that the value may hold anything. */
static void mask_named_value(const char *program, char *word)
{
    struct span name = {word, strcspn(word, "=:/" SPACES)};
    char sign = word[name.length];
    enum secret_name verdict =
        sign == '=' || sign == ':' ? secret_name_judge(name) : SECRET_NAME_NO;
    if (sign == '=' ? verdict == SECRET_NAME_YES || is_option_for_secret(program, name)
                    : verdict == SECRET_NAME_YES || (verdict && word[name.length + 1] == ' '))
        mask_rest(word, word + name.length + 1 + strspn(word + name.length + 1, " "));
    else if (word[0] == '-' && isalpha((unsigned char)word[1]) &&
             is_option_for_secret(program, (struct span){word, 2}))
        mask_rest(word, word + 2);
}

static void mask_word(const struct strings *secrets, const char *program, const char *previous,
                      char *word)
{
    if (is_option_for_secret(program, span_of(previous)) && !text_starts_with(word, "--"))
        mask_rest(word, word);
    for (size_t i = 0; i < secrets->count; i++)
        for (char *at = word; (at = strstr(at, secrets->items[i]));)
            at = mask(word, WORD_SIZE, at, strlen(secrets->items[i]));
    mask_urls(word);
    /* In a shell's script, a command follows the value. */
    if (!text_ends_with(program, "sh") || previous[0] != '-' || !text_ends_with(previous, "c"))
        mask_named_value(program, word);
    mask_signs(word, WORD_SIZE);
}

static bool is_cut_mark(struct span words)
{
    return words.length == sizeof CUT_MARK && !strcmp(words.data, CUT_MARK);
}

const char *arguments_mask(const struct strings *secrets, const char *program, struct span words,
                           char out[ARGUMENTS_TEXT_SIZE])
{
    char *word = malloc(WORD_SIZE + LINE_SIZE);
    text_format(out, ARGUMENTS_TEXT_SIZE, "...");
    if (!word)
        return out;
    char *line = word + WORD_SIZE;
    /* Some options hold a password only for one program, so the line starts with its name. */
    program = path_basename(program);
    text_format(line, NAME_MAX, "%.*s", (int)strcspn(program, "\"'=:" SPACES), program);
    size_t length = strlen(line);
    for (const char *previous = "";
         words.length && !is_cut_mark(words) && length < ARGUMENTS_TEXT_SIZE;
         previous = words.data, words = span_from(words, strlen(words.data) + 1)) {
        text_format(word, ARGUMENTS_MOST_READ + 1, "%s", words.data);
        mask_word(secrets, program, previous, word);
        line[length++] = ' ';
        length += strlen(text_shell_quote(line + length, LINE_SIZE - length, word));
    }
    mask_signs(line, LINE_SIZE);
    const char *start = line + strcspn(line, " ");
    if (!text_format(out, ARGUMENTS_TEXT_SIZE - strlen(" ..."), "%s", start + (*start != '\0')) ||
        words.length)
        text_append(out, ARGUMENTS_TEXT_SIZE, "%s" CUT_MARK, *out ? " " : "");
    free(word);
    return out;
}
