#include "unit.h"

#include "base/fd.h"
#include "files/folder_cache/cache.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FAN_OUT = 13, /* three levels of it are enough for two threads */
    FOLDERS = 1 + FAN_OUT + FAN_OUT * FAN_OUT + FAN_OUT * FAN_OUT * FAN_OUT,
};

static char scratch[PATH_MAX], tree[PATH_MAX];
static const char *failing_folder; /* the end of its path; or NULL */

struct result {
    size_t listed, found;
};

static void search_folder(struct folder_cache *cache, char *path, struct result *result)
{
    if (folder_cache_skip(cache, path, NULL))
        return;
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
    struct folder_visit visit = folder_cache_enter(cache, folder, path);
    size_t length = strlen(path);
    result->listed++;
    if (folder && failing_folder && text_ends_with(path, failing_folder)) {
        AUTO_CLOSE int no_folder = open("/dev/null", O_RDONLY | O_CLOEXEC);
        assert_true(dup2(no_folder, dirfd(folder)) >= 0);
    }
    for (struct folder_entry entry; folder_cache_next(&visit, &entry); path[length] = '\0') {
        result->found += !strcmp(entry.name, ".envrc");
        if (entry.type == DT_DIR && path_append(path, entry.name))
            search_folder(cache, path, result);
    }
}

static void open_cache(struct folder_cache *cache, const char *project_folder)
{
    folder_cache_open(cache, project_folder, (struct folder_search){tree, "test", false});
}

static struct result search_and_close(struct folder_cache *cache)
{
    char path[PATH_MAX];
    struct result result = {0};
    text_format(path, sizeof path, "%s", tree);
    search_folder(cache, path, &result);
    folder_cache_close(cache, true);
    return result;
}

static struct result search(const char *project_folder)
{
    struct folder_cache cache;
    open_cache(&cache, project_folder);
    return search_and_close(&cache);
}

static void make_folders(char *path, int levels)
{
    size_t length = strlen(path);
    assert_int_equal(mkdir(path, 0700), 0);
    for (int i = 0; levels && i < FAN_OUT; i++, path[length] = '\0') {
        text_append(path, PATH_MAX, "/%d", i);
        make_folders(path, levels - 1);
    }
}

/* Without a cache, and once all changes so far are a tick old. */
static void start_afresh(void)
{
    struct timespec exact;
    struct timespec coarse;
    AUTO_CLOSE int top = open(scratch, O_RDONLY | O_CLOEXEC);
    assert_true(folder_remove_tree(top, "folder-cache"));
    clock_gettime(CLOCK_REALTIME, &exact);
    do {
        poll(NULL, 0, 1);
        if (!system_change_time_now(top, &coarse)) {
            print_message("there is no folder cache on the file system of %s\n", scratch);
            skip();
        }
    } while (!time_is_before(exact, coarse));
}

/* Where the tree is quickly made. */
static int set_up(void **state)
{
    (void)state;
    text_format(scratch, sizeof scratch, "%s/sandy-test-XXXXXX",
                access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    if (!mkdtemp(scratch) || !path_join(tree, scratch, "tree"))
        return -1;
    make_folders(tree, 3);
    return chdir(tree);
}

static int tear_down(void **state)
{
    (void)state;
    return folder_remove_tree(AT_FDCWD, scratch) ? 0 : -1;
}

TEST(each_folder_is_checked_whichever_thread_has_it)
{
    start_afresh();
    assert_int_equal(search(scratch).listed, FOLDERS);
    assert_int_equal(search(scratch).listed, 0);
    for (int i = 0; i < FAN_OUT * FAN_OUT * FAN_OUT; i++) {
        char path[64];
        text_format(path, sizeof path, "%d/%d/%d/.envrc", i / FAN_OUT / FAN_OUT,
                    i / FAN_OUT % FAN_OUT, i % FAN_OUT);
        assert_true(file_create(AT_FDCWD, path, 0600, span_of("")));
        if (!i)
            assert_int_equal(search(scratch).listed, 4);
    }
    assert_int_equal(search(scratch).found, FAN_OUT * FAN_OUT * FAN_OUT);
}

/* Before Linux 6.13, another change in the same tick would not show. */
TEST(a_folder_that_changes_in_the_tick_of_its_listing_is_listed_again)
{
    struct folder_cache cache;
    start_afresh();
    open_cache(&cache, scratch);
    assert_true(file_create(AT_FDCWD, "1/2/3/plain", 0600, span_of("")));
    search_and_close(&cache);
    assert_int_equal(search(scratch).listed, 4);
    start_afresh();
    search(scratch);
    assert_int_equal(search(scratch).listed, 0);
}

TEST(a_listing_that_fails_is_not_kept)
{
    assert_true(file_create(AT_FDCWD, "1/2/3/.envrc", 0600, span_of("")));
    start_afresh();
    failing_folder = "/1/2/3";
    assert_int_equal(search(scratch).found, 0);
    failing_folder = NULL;
    struct result next = search(scratch);
    assert_int_equal(next.listed, 4);
    assert_int_equal(next.found, 1);
}

static void random_path(uint64_t *seed, char path[64])
{
    text_format(path, 64, ".");
    for (unsigned level = next_random(seed, 3); level < 3; level++)
        text_append(path, 64, "/%u", next_random(seed, 4));
}

/* Many of these fail, which is as good as any other outcome. */
static void change_at_random(uint64_t *seed)
{
    char first[64];
    char second[64];
    random_path(seed, first);
    random_path(seed, second);
    unsigned kind = next_random(seed, 8);
    if (kind < 4)
        text_append(first, sizeof first, "/.envrc");
    if (kind < 3)
        (void)!file_create(AT_FDCWD, first, 0600, span_of(""));
    else if (kind == 3)
        unlink(first);
    else if (kind < 6)
        renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE);
    else if (kind == 6 && rmdir(first) == 0)
        (void)!symlink("..", first);
    else if (unlink(first) == 0)
        mkdir(first, 0700);
}

TEST(after_random_changes_it_finds_what_a_full_search_finds)
{
    uint64_t seed = 1;
    struct result cached = {0};
    for (int round = 0; round < 20; round++) {
        if (round % 10 == 0)
            start_afresh();
        for (int i = 0; i < 10; i++)
            change_at_random(&seed);
        cached = search(scratch);
        assert_int_equal(cached.found, search(NULL).found);
    }
    assert_true(cached.found > 10 && cached.listed < FOLDERS / 2);
}

/* The checksum is right each time, so this tests what comes after it. */
TEST(records_of_any_shape_are_read_within_their_bounds)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer records = {0};
    assert_true(path_join(path, scratch, "folder-cache/shapes"));
    folder_records_add(&records, "top", NULL);
    folder_records_add(&records, "a longer name", NULL);
    folder_records_add(&records, "last", NULL);
    ((struct folder_record *)(void *)buffer_bytes(&records))->size =
        (uint32_t)buffer_length(&records);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * buffer_length(&records); bit++) {
        uint8_t *byte = (uint8_t *)buffer_bytes(&records) + bit / 8;
        AUTO_BUFFER struct buffer content = {0};
        *byte ^= (uint8_t)(1 << bit % 8);
        folder_records_save(path, span_of("key"), buffer_span(&records));
        refused += !folder_records_load(path, span_of("key"), &content);
        *byte ^= (uint8_t)(1 << bit % 8);
    }
    assert_in_range(refused, 3 * 31, 8 * buffer_length(&records) / 2);
}

int main(void)
{
#define WITH_TREE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_TREE(each_folder_is_checked_whichever_thread_has_it),
        WITH_TREE(a_folder_that_changes_in_the_tick_of_its_listing_is_listed_again),
        WITH_TREE(a_listing_that_fails_is_not_kept),
        WITH_TREE(after_random_changes_it_finds_what_a_full_search_finds),
        WITH_TREE(records_of_any_shape_are_read_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
