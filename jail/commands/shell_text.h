/*
 * Finds the commands in a shell's text. It knows quotes, comments and here-documents, so that it
 * takes no mere mention for a command. It expands nothing, and follows no control flow.
 */
#pragma once

#include "base/list.h"

struct shell_text {
    const char *text; /* borrowed */
    char *code;       /* as long, with _ or a newline for all that is data to the shell */
    size_t at;
};

struct shell_command {
    struct strings words; /* without keywords, assignments and redirections */
    bool is_piped;        /* it reads the output of the one before */
    bool is_substituted;  /* its output goes into the words of the one before */
};

/* These are false if memory ran out. Clear it either way. */
MUST_USE bool shell_text_open(struct shell_text *shell, const char *text);

/* At the end, `command` has no words. Clear those then too. */
MUST_USE bool shell_text_next(struct shell_text *shell, struct shell_command *command);

void shell_text_clear(struct shell_text *shell);
#define AUTO_SHELL_TEXT __attribute__((cleanup(shell_text_clear)))
