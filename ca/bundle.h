/*
 * Sets of certificates as PEM text. They are never parsed here, which would take 50 ms for the
 * system's. Only certificates are taken from a file, so a key in it goes nowhere.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"
#include "base/map.h"

/* The variables by which tools are told of a file of CAs, then NULL. */
extern const char *const bundle_variables[];

/* The places where systems keep their bundle, then NULL. */
extern const char *const bundle_system_paths[];

/* A zeroed bundle is empty. If memory runs out, `text.failed` is set. */
struct bundle {
    struct buffer text;
    struct map known;
};

/* Returns how many certificates the text holds. Those that the bundle has already are skipped. */
size_t bundle_add_text(struct bundle *bundle, struct span pem);
void bundle_add_der(struct bundle *bundle, struct span der);

/* Like bundle_add_text, for a file's content: PEM, also in UTF-16, or one certificate in DER. */
size_t bundle_add_content(struct bundle *bundle, struct span content);

/* Adds those of each file directly in a folder, skipping all else. Returns how many there are. */
size_t bundle_add_folder(struct bundle *bundle, const char *path);

/* Fails unless the file, or the folder, holds a certificate. */
MUST_USE bool bundle_add_file(struct bundle *bundle, const char *path, struct error *err);

/* The system's bundle, or NULL if it has none. */
const char *bundle_system_path(void);

/* False if it cannot be read, which the user is told. */
bool bundle_add_system(struct bundle *bundle);

/* For bundle_next_der alone: the system's file as it is, which is quicker than a bundle of it. */
void bundle_read_system(struct buffer *pem);

/* Adds the files that the user's variables name, as far as they can be read, and `named`. */
MUST_USE bool bundle_add_users(struct bundle *bundle, const struct strings *named,
                               struct error *err);

/* Takes the next certificate off `rest`, and appends it to `der`. */
bool bundle_next_der(struct span *rest, struct buffer *der);

/* Leaves the bundle empty. */
MUST_USE struct buffer bundle_take_text(struct bundle *bundle);

void bundle_clear(struct bundle *bundle);

#define AUTO_BUNDLE __attribute__((cleanup(bundle_clear)))
