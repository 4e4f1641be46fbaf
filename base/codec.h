/*
 * Messages between the processes of one sandy-net binary, on a stream socket. Each call writes its
 * argument to the message or reads it from there, so one function describes a structure for both
 * sides. A mistake sets `failed`, and later calls then read zeros.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

/* A zeroed one is an empty message to write to. */
struct codec {
    struct buffer bytes;
    size_t read_at;
    bool is_reading, failed;
};

void codec_bytes(struct codec *codec, void *bytes, size_t length);
#define CODEC_VALUE(codec, value) codec_bytes(codec, &(value), sizeof(value))

/* What these two read lies in the message, and ends in NUL. A text may be NULL. */
void codec_span(struct codec *codec, struct span *span);
void codec_text(struct codec *codec, const char **text);

/* What these read is a copy. */
void codec_chars(struct codec *codec, char *text, size_t size);
void codec_strings(struct codec *codec, struct strings *list);
void codec_error(struct codec *codec, struct error *err);

/* With a descriptor, unless that is -1. Failure leaves errno set. */
MUST_USE bool codec_send(int socket, const struct codec *codec, int fd);

/* Fills an empty codec for reading. With `fd` NULL, a descriptor that came is closed. */
MUST_USE bool codec_receive(int socket, struct codec *codec, int *fd);

void codec_clear(struct codec *codec);
#define AUTO_CODEC __attribute__((cleanup(codec_clear)))
