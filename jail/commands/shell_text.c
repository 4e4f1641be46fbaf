#include "jail/commands/shell_text.h"

#include "base/shell_words.h"
#include "jail/commands/started.h"

#include <ctype.h>
#include <string.h>

#define OPERATORS ";&|()`\n"

enum {
    DEEPEST = 64
};

struct scanner {
    char *code;
    size_t at;
    char open[DEEPEST]; /* each a double quote or a parenthesis */
    size_t depth;
    char document_end[64]; /* of a here-document that starts in the next line */
};

static void cover(struct scanner *scanner, size_t length, char with)
{
    memset(scanner->code + scanner->at, with, length);
    scanner->at += length;
}

static void enter(struct scanner *scanner, char opener)
{
    if (scanner->depth < DEEPEST)
        scanner->open[scanner->depth++] = opener;
    scanner->at++;
}

static void note_document(struct scanner *scanner)
{
    const char *word = scanner->code + scanner->at + 2;
    word += strspn(word, "- \t'\"\\");
    if (!isdigit((unsigned char)word[0])) /* as in $((1 << 2)) */
        text_format(scanner->document_end, sizeof scanner->document_end, "%.*s",
                    (int)strcspn(word, OPERATORS " \t'\"<>"), word);
    scanner->at += strspn(scanner->code + scanner->at, "<");
}

static void skip_document(struct scanner *scanner)
{
    for (scanner->at++; scanner->code[scanner->at] && scanner->document_end[0];) {
        const char *line = scanner->code + scanner->at;
        size_t length = strcspn(line, "\n");
        if (span_equals(span_trim((struct span){line, length}), scanner->document_end))
            scanner->document_end[0] = '\0';
        cover(scanner, length, '\n');
        scanner->at += line[length] == '\n';
    }
}

static void scan_quoted(struct scanner *scanner)
{
    const char *next = scanner->code + scanner->at;
    if (text_starts_with(next, "$(")) {
        scanner->at++;
        enter(scanner, '(');
        return;
    }
    scanner->depth -= next[0] == '"';
    cover(scanner, 1, '_');
}

static void scan_plain(struct scanner *scanner)
{
    const char *next = scanner->code + scanner->at;
    bool starts_word = !scanner->at || strchr(OPERATORS " \t", next[-1]);
    if (next[0] == '\'') {
        size_t length = 1 + strcspn(next + 1, "'");
        cover(scanner, length + (next[length] != '\0'), '_');
    } else if (next[0] == '"' || next[0] == '(') {
        enter(scanner, next[0]);
    } else if (next[0] == '#' && starts_word) {
        cover(scanner, strcspn(next, "\n"), '\n');
    } else if (text_starts_with(next, "<<")) {
        note_document(scanner);
    } else if (next[0] == '\n') {
        skip_document(scanner);
    } else if (next[0] == '&' && (next[1] == '>' || (scanner->at && strchr("<>", next[-1])))) {
        cover(scanner, 1, '_');
    } else {
        scanner->depth -= next[0] == ')' && scanner->depth;
        scanner->at++;
    }
}

bool shell_text_open(struct shell_text *shell, const char *text)
{
    *shell = (struct shell_text){text, strdup(text), 0};
    struct scanner scanner = {.code = shell->code};
    while (scanner.code && scanner.code[scanner.at]) {
        if (scanner.code[scanner.at] == '\\')
            cover(&scanner, scanner.code[scanner.at + 1] ? 2 : 1, '_');
        else if (scanner.depth && scanner.open[scanner.depth - 1] == '"')
            scan_quoted(&scanner);
        else
            scan_plain(&scanner);
    }
    return shell->code;
}

static bool is_assignment(const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return length && word[length] == '=';
}

static void drop_syntax(struct strings *words)
{
    for (size_t at = 0; at < words->count;) {
        const char *word = words->items[at];
        const char *arrow = word + strspn(word, "0123456789&");
        bool redirects = arrow[0] == '<' || arrow[0] == '>';
        if (redirects && !arrow[strspn(arrow, "<>-")] && at + 1 < words->count)
            strings_remove(words, at + 1);
        if (redirects || !strcmp(word, "\\\n") ||
            (!at && (is_assignment(word) ||
                     word_is_one_of(word, "{ } ! if then elif else fi while until do done time"))))
            strings_remove(words, at);
        else
            at++;
    }
}

bool shell_text_next(struct shell_text *shell, struct shell_command *command)
{
    strings_clear(&command->words);
    command->is_piped = false;
    while (shell->code[shell->at] && !command->words.count) {
        const char *next = shell->code + shell->at;
        size_t operators = strspn(next, OPERATORS " \t");
        struct span before = span_trim((struct span){next, operators});
        size_t length = strcspn(next + operators, OPERATORS);
        const char *bar = memchr(next, '|', operators);
        command->is_piped |= bar && bar[1] != '|';
        command->is_substituted =
            operators &&
            (next[0] == '`' || (next[0] == '(' && shell->at && strchr("$<", next[-1])));
        bool is_rest_of_words = before.length && before.data[before.length - 1] == ')' &&
                                !memchr(next, '\n', operators);
        struct span text = {shell->text + shell->at + operators, length};
        shell->at += operators + length;
        if (!is_rest_of_words && !shell_words_split(text, &command->words, &(bool){0}))
            return false;
        drop_syntax(&command->words);
    }
    return true;
}

void shell_text_clear(struct shell_text *shell)
{
    free(shell->code);
    shell->code = NULL;
}
