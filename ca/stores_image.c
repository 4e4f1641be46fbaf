#include "ca/stores_image.h"

#include "ca/java_store.h"
#include "ca/nss_anchor.h"

#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

struct header {
    uint32_t checksum; /* of all that follows it */
    uint8_t key[DIGEST_BYTES];
    struct {
        uint32_t start, length;
    } parts[STORE_COUNT];
};

static uint32_t checksum_of(struct span image)
{
    struct span covered = span_from(image, offsetof(struct header, key));
    return (uint32_t)crc32(0, (const Bytef *)covered.data, (uInt)covered.length);
}

void stores_image_write(const struct buffer *made, const uint8_t key[DIGEST_BYTES],
                        struct buffer *out)
{
    struct header header = {0};
    memcpy(header.key, key, sizeof header.key);
    out->limit = MOST_IMAGE_BYTES;
    buffer_add(out, &header, sizeof header);
    for (size_t i = 0; i < STORE_COUNT; i++) {
        header.parts[i].start =
            i == STORE_SYSTEM ? header.parts[STORE_ALL].start : (uint32_t)buffer_length(out);
        header.parts[i].length = (uint32_t)buffer_length(&made[i]);
        if (i != STORE_SYSTEM)
            buffer_add_span(out, buffer_span(&made[i]));
        out->failed |= made[i].failed;
    }
    if (out->failed)
        return;
    memcpy(buffer_bytes(out), &header, sizeof header);
    header.checksum = checksum_of(buffer_span(out));
    memcpy(buffer_bytes(out), &header, sizeof header);
}

bool stores_image_open(struct stores_image *image)
{
    struct header header;
    if (image->length < sizeof header)
        return false;
    memcpy(&header, image->bytes, sizeof header);
    memcpy(image->key, header.key, sizeof header.key);
    for (size_t i = 0; i < STORE_COUNT; i++) {
        if ((uint64_t)header.parts[i].start + header.parts[i].length > image->length)
            return false;
        image->stores.of[i] =
            (struct span){image->bytes + header.parts[i].start, header.parts[i].length};
    }
    image->stores.image = (struct span){image->bytes, image->length};
    return header.checksum == checksum_of(image->stores.image);
}

static char *writable(struct stores_image *image, enum store store)
{
    return image->bytes + (image->stores.of[store].data - image->bytes);
}

/* The CA comes first in each. */
static bool replace_in_bundles(struct stores_image *image, struct span anchor)
{
    static const enum store bundles[] = {STORE_ALL, STORE_EXTRA};
    AUTO_BUNDLE struct bundle alone = {0};
    bundle_add_der(&alone, anchor);
    struct span pem = buffer_span(&alone.text);
    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        if (alone.text.failed || image->stores.of[bundles[i]].length < pem.length)
            return false;
        memcpy(writable(image, bundles[i]), pem.data, pem.length);
    }
    return true;
}

bool stores_image_replace_anchor(struct stores_image *image, struct span anchor)
{
    const struct span *of = image->stores.of;
    struct span old = of[STORE_ANCHOR];
    if (old.length != anchor.length || !replace_in_bundles(image, anchor) ||
        !java_store_replace(writable(image, STORE_JAVA), of[STORE_JAVA].length, old, anchor) ||
        (of[STORE_NSS_CERTIFICATES].length &&
         !nss_anchor_replace(writable(image, STORE_NSS_CERTIFICATES),
                             of[STORE_NSS_CERTIFICATES].length, old, anchor)))
        return false;
    memcpy(writable(image, STORE_ANCHOR), anchor.data, anchor.length);
    return true;
}

void stores_image_clear(struct stores_image *image)
{
    if (image->is_mapped)
        munmap(image->bytes, image->length);
    else
        free(image->bytes);
    *image = (struct stores_image){0};
}
