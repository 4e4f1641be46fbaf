#include "jail/commands/interpreter.h"

#include "jail/commands/started.h"

#include <string.h>

/* The letters are short options. */
static const struct interpreter {
    const char *names;
    const char *text, *module, *input;
    const char *with_value;      /* in the same word, or else the next */
    const char *long_with_value; /* whole words */
    bool is_shell;
} interpreters[] = {
    {"sh bash dash ash zsh ksh mksh fish csh tcsh", "c", "", "s", "oO", "--rcfile --init-file",
     true},
    {"python pypy", "c", "m", "", "WX", "--check-hash-based-pycs", false},
    {"node nodejs", "ep", "", "", "rC", "--require --import --loader --conditions", false},
    {"perl", "eE", "", "", "IMm", "", false},
    {"ruby", "e", "", "", "IrCE", "", false},
    {"php", "r", "", "", "dc", "", false},
};

/* Without its version, as in python3.11. */
static const struct interpreter *find(const char *name)
{
    char plain[16];
    size_t length = strcspn(name, "0123456789");
    if (name[length + strspn(name + length, "0123456789.")] ||
        !text_format(plain, sizeof plain, "%.*s", (int)length, name))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(interpreters); i++)
        if (word_is_one_of(plain, interpreters[i].names))
            return &interpreters[i];
    return NULL;
}

/* Returns whether the next word is a value that says nothing about the program. */
static bool read_option(const struct interpreter *interpreter, const char *word,
                        struct interpreted *found)
{
    if (word[1] == '-') {
        if (word_is_one_of(word, "--version --help"))
            found->source = FROM_NOWHERE;
        if (text_starts_with(word, "--eval") || word_is_one_of(word, "--print --command"))
            found->source = FROM_TEXT;
        return word_is_one_of(word, interpreter->long_with_value);
    }
    for (const char *letter = word + 1; *letter && !found->value; letter++) {
        if (strchr(interpreter->with_value, *letter))
            return !letter[1];
        if (strchr(interpreter->input, *letter) && found->source == FROM_FILE)
            found->source = FROM_INPUT;
        if (!strchr(interpreter->text, *letter) && !strchr(interpreter->module, *letter))
            continue;
        found->source = strchr(interpreter->text, *letter) ? FROM_TEXT : FROM_MODULE;
        if (!interpreter->is_shell && letter[1])
            found->value = letter + 1;
    }
    return false;
}

struct interpreted interpreter_read(const char *name, char *const *arguments, size_t count)
{
    const struct interpreter *interpreter = find(name);
    if (!interpreter)
        return (struct interpreted){.source = FROM_NOWHERE};
    struct interpreted found = {FROM_FILE, .is_shell = interpreter->is_shell};
    while (found.rest < count && !found.value) {
        const char *word = arguments[found.rest++];
        if ((word[0] == '-' || (word[0] == '+' && found.is_shell)) && word[1])
            found.rest += read_option(interpreter, word, &found);
        else if (!found.is_shell || strcmp(word, "-") != 0)
            found.value = word;
    }
    found.rest = SMALLER(found.rest, count);
    if (found.source == FROM_FILE && (!found.value || word_is_one_of(found.value, "- /dev/stdin")))
        found.source = FROM_INPUT;
    found.value = found.value ? found.value : "";
    return found;
}
