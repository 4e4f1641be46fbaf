/*
 * The one error type. A function that can fail returns false (or NULL, or -1) and fills in an
 * error that says what failed and on what. Callers add context in front and advice behind.
 */
#pragma once

#include "base/compiler.h"

struct error {
    int code; /* errno, or 0 if no system call is behind it */
    char text[1024];
};

void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like error_set, followed by ": " and the text of errno. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "context: " in front. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a line that tells the user what to do. */
void error_advise(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* These evaluate to false, for `return fail(err, ...)`. */
#define fail(err, ...) (error_set(err, __VA_ARGS__), false)
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), false)
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), false)
#define fail_advising(err, ...) (error_advise(err, __VA_ARGS__), false)
#define fail_memory(err) fail(err, "out of memory")

/* Prints "sandy-net: ..." and a newline on stderr, with terminal controls escaped. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* Offers each line of later notices to `take`, which returns whether it will print it itself. */
void notice_divert(bool (*take)(const char *prefix, const char *line));
