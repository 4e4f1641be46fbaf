/* Bounded string helpers, and the escaping of bytes that someone else chose. */
#pragma once

#include "base/compiler.h"

/* Bytes that need not end in NUL and may hold one. */
struct span {
    const char *data;
    size_t length;
};

struct span span_of(const char *text);
bool span_equals(struct span span, const char *text);
bool span_equals_nocase(struct span span, const char *text);
bool span_equals_secretly(struct span span, const char *text); /* in constant time */
bool span_starts_nocase(struct span span, const char *prefix);
struct span span_from(struct span span, size_t offset);
struct span span_trim(struct span span);

/* The offset of the first byte that is in `bytes`, or the span's length. */
size_t span_find(struct span span, const char *bytes);

/* Takes the next non-empty word off `rest`. False when none is left. */
bool span_next_word(struct span *rest, const char *separators, struct span *word);

/* Reads a decimal number of at most `max`, with no sign or space. */
MUST_USE bool span_to_number(struct span span, uint64_t max, uint64_t *number);

/* Both cut the text to fit, and return false if they had to. */
bool text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
bool text_append(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* A new string, or NULL if memory ran out. */
MUST_USE char *text_new(const char *format, ...) PRINTF_LIKE(1, 2);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Writes as many bytes of `with` over each place that holds `sought`. False if there was none. */
bool text_overwrite_all(char *bytes, size_t length, struct span sought, const char *with);

/* Zeroes memory even if nothing reads it afterwards. */
void memory_wipe(void *bytes, size_t length);

/* A letter, a digit, or punctuation that tokens and Base64 use. */
bool text_is_token_byte(char byte);

/* The length of the valid UTF-8 character at the start of `bytes`, or 0. */
size_t utf8_decode(struct span bytes, uint32_t *code_point);

/*
 * Makes bytes safe to show: controls, characters that reorder or hide text, and invalid UTF-8
 * become \xNN. What does not fit ends in "...". Returns `out`.
 */
char *text_escape(char *out, size_t size, const char *bytes, size_t length);

/* Writes `word` so that a POSIX shell reads it back as one word. Returns `out`. */
char *text_shell_quote(char *out, size_t size, const char *word);

/* Writes 2 * length digits and a NUL. */
void text_hex(char *out, const uint8_t *bytes, size_t length);

/* Edit distance that ignores case, for "did you mean". SIZE_MAX for very long words. */
size_t text_distance(const char *a, const char *b);
