/* Turns a program's arguments into one line for the log, with "***" in the place of each secret. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"

enum {
    ARGUMENTS_TEXT_SIZE = 2048,
    ARGUMENTS_MOST_READ = 16 * 1024,
};

/* Appends each of `until_null` with a NUL, up to ARGUMENTS_MOST_READ bytes, and then "...". */
void arguments_pack(char *const *until_null, struct buffer *words);

/*
 * Masks each of `secrets`, the login and the query of a URL, and whatever looks like a secret to
 * conf/secret_signs.h. The line is quoted for a shell, and ends in "..." if it is cut. Returns
 * `out`.
 */
const char *arguments_mask(const struct strings *secrets, const char *program, struct span words,
                           char out[ARGUMENTS_TEXT_SIZE]);
