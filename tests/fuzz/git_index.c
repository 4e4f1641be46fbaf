/*
 * Git's index: its entries survive being written as version 3, and a refresh of their status
 * changes nothing else.
 */
#include "fuzz.h"

#include "files/git/index.h"

#include <string.h>

struct listing {
    struct span index;
    struct buffer entries; /* as version 3 has them, with no status */
    uint32_t count;
    size_t hash_bytes;
    char *refreshed; /* a copy of the index, or NULL */
};

static void add_zeros(struct buffer *out, size_t count)
{
    while (count--)
        buffer_add_u8(out, 0);
}

static void list_entry(const struct git_index_entry *entry, void *context)
{
    struct listing *listing = context;
    struct buffer *out = &listing->entries;
    size_t offset = (size_t)(entry->start - listing->index.data);
    REQUIRE(offset + 40 + entry->object.length < listing->index.length);
    add_zeros(out, 24);
    add_u32(out, entry->mode);
    add_zeros(out, 12);
    buffer_add_span(out, entry->object);
    buffer_add_u16(out, (entry->flags & 0xffff) | 0x4000 |
                            (unsigned)SMALLER(strlen(entry->path), 0xfff));
    buffer_add_u16(out, entry->flags >> 16);
    buffer_add_text(out, entry->path);
    add_zeros(out, 8 - buffer_length(out) % 8);
    listing->count++;
    listing->hash_bytes = entry->object.length;
    if (!listing->refreshed)
        return;
    const struct stat status = {.st_ino = 7, .st_size = 11, .st_mode = 0100777};
    git_index_set_status(listing->refreshed + offset, &status);
    REQUIRE(!git_index_set_status(listing->refreshed + offset, &status));
}

/* Some bytes are an index with either hash function, and the shorter one is tried first. */
static void require_same_entries(struct span index, const struct listing *expected)
{
    struct listing listing = {index, .entries.limit = expected->entries.limit};
    REQUIRE(git_index_read(index, list_entry, &listing));
    REQUIRE(listing.hash_bytes < expected->hash_bytes ||
            same_content(&listing.entries, &expected->entries));
    buffer_clear(&listing.entries);
}

static void check_rewritten(const struct listing *listing)
{
    AUTO_BUFFER struct buffer index = {.limit = listing->entries.limit};
    buffer_add_text(&index, "DIRC");
    add_u32(&index, 3);
    add_u32(&index, listing->count);
    buffer_add_span(&index, buffer_span(&listing->entries));
    add_zeros(&index, listing->hash_bytes);
    require_same_entries(buffer_span(&index), listing);
}

void fuzz_git_index(struct span input)
{
    AUTO_FREE char *copy = exact_copy(input);
    struct listing listing = {input, .entries.limit = 16 << 20, .refreshed = copy};
    bool is_read = git_index_read(input, list_entry, &listing);
    REQUIRE(is_read || !listing.count);
    if (listing.count) {
        check_rewritten(&listing);
        git_index_update_checksum(copy, input.length, listing.hash_bytes);
        require_same_entries((struct span){copy, input.length}, &listing);
    }
    buffer_clear(&listing.entries);
}
