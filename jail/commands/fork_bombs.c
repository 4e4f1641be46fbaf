#include "jail/commands/fork_bombs.h"

#include "base/text.h"
#include "jail/commands/shell_text.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 32,
    LONGEST_BODY = 200,
};

/* Of Perl, Ruby and Python, without white space. */
static const char *const one_liners[] = {
    "forkwhilefork", "forkwhile1", "while(1){fork}",      "while(1){fork()}", "while(1){fork();}",
    "loop{fork}",    "loop{fork{", "whileTrue:os.fork()", "while1:os.fork()",
};

static void drop_white_space(char *text, const char *kept)
{
    char *end = text;
    for (; *text; text++)
        if (!isspace((unsigned char)*text) || strchr(kept, *text))
            *end++ = *text;
    *end = '\0';
}

/* Whether `body` starts the function twice at once, as its first command. */
static bool doubles_itself(struct span name, const char *body)
{
    body += strspn(body, "{(\n");
    if (!name.length || strncmp(body, name.data, name.length) != 0)
        return false;
    body += name.length;
    return (body[0] == '|' || body[0] == '&') && !strncmp(body + 1, name.data, name.length) &&
           strchr("&|;})\n", body[1 + name.length]);
}

/* `end` is where a function's name would end. */
static bool defines_bomb(const char *code, const char *end, const char *body)
{
    const char *start = end;
    while (start > code && end - start < LONGEST_NAME && !strchr(";&|(){}\n", start[-1]))
        start--;
    if (text_starts_with(start, "function"))
        start += strlen("function");
    return start < end && doubles_itself((struct span){start, (size_t)(end - start)}, body);
}

static bool is_in_shell_text(const char *text)
{
    AUTO_SHELL_TEXT struct shell_text shell = {0};
    if (!strpbrk(text, "{(") || !shell_text_open(&shell, text))
        return false;
    drop_white_space(shell.code, "\n");
    for (const char *at = shell.code; (at = strpbrk(at, "{(")); at++)
        if (defines_bomb(shell.code, at, text_starts_with(at, "()") ? at + 2 : at))
            return true;
    return false;
}

bool fork_bomb_is_in(const struct interpreted *program)
{
    char text[LONGEST_BODY];
    if (program->source != FROM_TEXT)
        return false;
    if (program->is_shell)
        return is_in_shell_text(program->value);
    /* In a longer program these are more likely to be a mention, or to have an end. */
    if (!text_format(text, sizeof text, "%s", program->value))
        return false;
    drop_white_space(text, "");
    for (size_t i = 0; i < COUNT_OF(one_liners); i++)
        if (strstr(text, one_liners[i]))
            return true;
    return false;
}
