/* All trust stores in one block of memory, in the form in which they are sent and kept. */
#pragma once

#include "base/digest.h"
#include "ca/stores.h"

enum {
    MOST_IMAGE_BYTES = 96 << 20
};

/* A zeroed one is empty. */
struct stores_image {
    char *bytes;
    size_t length;
    bool is_mapped; /* or else allocated */
    struct stores stores;
    uint8_t key[DIGEST_BYTES]; /* tells what it was made from */
};

/* From what stores_make has made. */
void stores_image_write(const struct buffer *made, const uint8_t key[DIGEST_BYTES],
                        struct buffer *out);

/* Sets `stores` and `key` from `bytes`. False if they are damaged. */
MUST_USE bool stores_image_open(struct stores_image *image);

/* Puts one run's CA in the place of another's. After a failure the image is of no use. */
MUST_USE bool stores_image_replace_anchor(struct stores_image *image, struct span anchor);

void stores_image_clear(struct stores_image *image);
