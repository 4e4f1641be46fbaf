#include "unit.h"

#include "base/buffer.h"
#include "files/git/index.h"

static void add_zeros(struct buffer *index, size_t count)
{
    while (count--)
        buffer_add_u8(index, 0);
}

/* `cut` is for version 4: how much of the path before does not start this one. */
static void add_entry(struct buffer *index, unsigned version, size_t hash_bytes, const char *path,
                      unsigned cut, size_t shared)
{
    size_t start = buffer_length(index);
    add_zeros(index, 26);
    buffer_add_u16(index, 0100644);
    add_zeros(index, 12 + hash_bytes);
    buffer_add_u16(index, (unsigned)strlen(path));
    if (version == 4) {
        buffer_add_u8(index, cut);
        path += shared;
    }
    buffer_add(index, path, strlen(path) + 1);
    if (version < 4)
        add_zeros(index, (8 - (buffer_length(index) - start) % 8) % 8);
}

static struct buffer make_index(unsigned version, size_t hash_bytes, const char *extension)
{
    struct buffer index = {0};
    buffer_format(&index, "DIRC%c%c%c%c%c%c%c%c", 0, 0, 0, (int)version, 0, 0, 0, 2);
    add_entry(&index, version, hash_bytes, "src/first", 0, 0);
    add_entry(&index, version, hash_bytes, "src/next", 5, 4);
    buffer_format(&index, "%s%c%c%c%cabc", extension, 0, 0, 0, 3);
    add_zeros(&index, hash_bytes);
    return index;
}

static void describe(const struct git_index_entry *entry, void *text)
{
    text_append(text, 256, "%s %o %zu;", entry->path, entry->mode, entry->object.length);
}

/* From memory of the exact size, so that a sanitizer sees a read past the end. */
static bool read_copy(struct span index, char text[256])
{
    char *copy = malloc(LARGER(index.length, 1));
    if (!copy || !index.data)
        abort();
    memcpy(copy, index.data, index.length);
    text[0] = '\0';
    bool is_read = git_index_read((struct span){copy, index.length}, describe, text);
    free(copy);
    assert_true(is_read || !text[0]);
    return is_read;
}

TEST(each_version_and_hash_is_read_unless_the_index_is_split)
{
    char text[256];
    char expected[256];
    for (unsigned version = 2; version <= 4; version++) {
        for (size_t hash_bytes = 20; hash_bytes <= 32; hash_bytes += 12) {
            AUTO_BUFFER struct buffer index = make_index(version, hash_bytes, "TREE");
            AUTO_BUFFER struct buffer split = make_index(version, hash_bytes, "link");
            text_format(expected, sizeof expected, "src/first 100644 %zu;src/next 100644 %zu;",
                        hash_bytes, hash_bytes);
            assert_true(read_copy(buffer_span(&index), text));
            assert_string_equal(text, expected);
            assert_false(read_copy(buffer_span(&split), text));
        }
    }
}

TEST(a_damaged_index_is_read_whole_or_not_at_all)
{
    char text[256];
    for (unsigned version = 2; version <= 4; version++) {
        AUTO_BUFFER struct buffer index = make_index(version, 20, "TREE");
        size_t length = buffer_length(&index);
        size_t without_extension = length - strlen("TREEsizeabc");
        uint8_t *bytes = (uint8_t *)buffer_bytes(&index);
        for (size_t cut = 0; cut < length; cut++)
            assert_int_equal(read_copy((struct span){(char *)bytes, cut}, text),
                             cut == without_extension);
        for (size_t bit = 0; bit < 8 * length; bit++) {
            bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
            if (read_copy(buffer_span(&index), text))
                assert_true(bit / 8 >= strlen("DIRC") && text[0]);
            bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_version_and_hash_is_read_unless_the_index_is_split),
        cmocka_unit_test(a_damaged_index_is_read_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
