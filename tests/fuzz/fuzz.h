/*
 * A target takes any bytes, and REQUIREs what must hold of the result. It is a function of its
 * input alone, so libFuzzer, the replay of the corpus and the property tests all share it.
 */
#pragma once

#include "base/buffer.h"

void fuzz_call(struct span input);
void fuzz_client_hello(struct span input);
void fuzz_commands(struct span input);
void fuzz_config(struct span input);
void fuzz_devcontainer(struct span input);
void fuzz_dns(struct span input);
void fuzz_git_config(struct span input);
void fuzz_git_index(struct span input);
void fuzz_git_pack(struct span input);
void fuzz_h2(struct span input);
void fuzz_h2_relay(struct span input);
void fuzz_http(struct span input);
void fuzz_log(struct span input);
void fuzz_pac(struct span input);
void fuzz_page(struct span input);
void fuzz_redact(struct span input);
void fuzz_rules(struct span input);
void fuzz_serve(struct span input);
void fuzz_socks(struct span input);

/* Adds what each kind of next hop reads, if the input arrives in pieces of this length. */
void relay_http(struct span input, size_t piece, struct buffer *content);

/* Each program that links the targets says how it fails. */
_Noreturn void fuzz_broken(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_broken(__FILE__, __LINE__, #condition))

bool same_bytes(struct span a, struct span b);
bool same_content(const struct buffer *a, const struct buffer *b);

/* With no spare byte behind it, so that ASan sees any read past the end. */
MUST_USE char *exact_copy(struct span bytes);

/* Valid UTF-8 with nothing that steers a terminal or reorders text. */
bool is_harmless(struct span text);

/* A number below `bound` that follows from the input, for a target's own choices. */
size_t choice_from(struct span input, size_t bound);

/* Takes up to `length` bytes off the front. */
struct span take_piece(struct span *rest, size_t length);

/* Takes the bytes before the next `end` off the front, and that too. */
struct span take_until(struct span *rest, char end);

/* The bytes before the first NUL, as a new string. */
MUST_USE char *text_copy(struct span bytes);

void add_u32(struct buffer *out, size_t value); /* big-endian */
