#include "conf/secret_names.h"

#include "conf/values.h"

#include <ctype.h>
#include <string.h>

enum {
    WORD_SIZE = 64
};

/* After one of these, the value says where a secret is or how it is handled. */
static const char harmless_endings[] =
    "file,files,path,dir,home,sock,socket,url,uri,endpoint,host,helper,command,cmd,provider,"
    "providers,store,backend,type,name,user,username,limit,ttl,count,length,prompt,color,"
    "foreground,background,timeout,mode";

/* Takes the next run of letters off `rest`, in lower case. A capital can start a new one. */
static bool next_word(struct span *rest, char word[WORD_SIZE])
{
    while (rest->length && !isalpha((unsigned char)rest->data[0]))
        *rest = span_from(*rest, 1);
    size_t length = 0;
    for (; length < rest->length && length + 1 < WORD_SIZE; length++) {
        unsigned char letter = (unsigned char)rest->data[length];
        if (!isalpha(letter) ||
            (length && isupper(letter) && islower((unsigned char)rest->data[length - 1])))
            break;
        word[length] = (char)tolower(letter);
    }
    word[length] = '\0';
    *rest = span_from(*rest, length);
    return length;
}

static enum secret_name judge_word(const char *previous, const char *word)
{
    static const char *const endings[] = {
        "token",     "secret",     "secrets",   "password",   "passwords",   "passwd", "passphrase",
        "apikey",    "accesskey",  "secretkey", "privatekey", "credentials", "pass",   "pwd",
        "masterkey", "credential", "creds",     "webhook",    "extraheader",
    };
    if (value_lists("askpass,bypass,compass", word))
        return SECRET_NAME_NO;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(word, endings[i]))
            return SECRET_NAME_YES;
    if (value_lists("pw,authorization,ident", word) ||
        (!strcmp(previous, "extra") && !strcmp(word, "header")) ||
        (!strcmp(previous, "sonar") && !strcmp(word, "login")) ||
        (value_lists("key,keys", word) && value_lists("api,access,private,master", previous)))
        return SECRET_NAME_YES;
    return value_lists("key,keys,auth,oauth,pat,salt,dsn,jwt,bearer,cookie,tokens", word)
               ? SECRET_NAME_PERHAPS
               : SECRET_NAME_NO;
}

/* Bundler keeps a login under the server's name, as in BUNDLE_GEMS__EXAMPLE__COM. */
static bool is_bundler_login(struct span name)
{
    return span_starts_nocase(name, "BUNDLE_") && memmem(name.data, name.length, "__", 2) &&
           !span_starts_nocase(name, "BUNDLE_BUILD__") &&
           !span_starts_nocase(name, "BUNDLE_GEM__") &&
           !span_starts_nocase(name, "BUNDLE_LOCAL__") &&
           !span_starts_nocase(name, "BUNDLE_MIRROR__");
}

enum secret_name secret_name_judge(struct span name)
{
    if (span_equals_nocase(name, "signingkey") || span_starts_nocase(name, "GIT_CONFIG_KEY_"))
        return SECRET_NAME_NO;
    enum secret_name verdict = is_bundler_login(name) ? SECRET_NAME_YES : SECRET_NAME_NO;
    char previous[WORD_SIZE] = "-";
    for (char word[WORD_SIZE]; next_word(&name, word); memcpy(previous, word, WORD_SIZE)) {
        enum secret_name of_word = judge_word(previous, word);
        if (!strcmp(previous, "webhook") && !strcmp(word, "url"))
            return SECRET_NAME_YES;
        verdict = LARGER(verdict, of_word);
    }
    return value_lists(harmless_endings, previous) ? SECRET_NAME_NO : verdict;
}
