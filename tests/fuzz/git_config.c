/*
 * Git's configuration, as two versions with a NUL between them. The sweep reads it line by line and
 * the merge by git's grammar, so each reader checks what the other lets through.
 */
#include "fuzz.h"

#include "base/list.h"
#include "files/git/config.h"
#include "files/git/entries.h"
#include "files/git/keys.h"
#include "files/git/merge.h"

#include <string.h>

static enum git_key_class class_of(const struct git_entry *entry)
{
    return git_key_classify(entry->section, entry->key, entry->value ? entry->value : "");
}

/* Sorted, since a merge may move a setting to another header of the same section. */
static bool list_settings(struct span text, bool only_unsafe, struct buffer *out)
{
    AUTO_GIT_ENTRIES struct git_entries entries;
    AUTO_STRINGS struct strings lines = {0};
    bool is_valid = git_entries_parse(&entries, text);
    for (size_t i = 0; is_valid && i < entries.count; i++) {
        const struct git_entry *entry = &entries.items[i];
        AUTO_BUFFER struct buffer line = {0};
        if (!entry->key || (only_unsafe && class_of(entry) != GIT_KEY_UNSAFE &&
                            class_of(entry) != GIT_KEY_WORK_TREE))
            continue;
        git_entry_format_header(entry, &line);
        git_entry_format_setting(entry, &line);
        buffer_add_u8(&line, '\0');
        REQUIRE(strings_add(&lines, buffer_span(&line).data));
    }
    strings_sort(&lines);
    for (size_t i = 0; i < lines.count; i++)
        buffer_add_text(out, lines.items[i]);
    return is_valid;
}

static bool have_same_settings(struct span a, struct span b, bool only_unsafe)
{
    AUTO_BUFFER struct buffer of_a = {.limit = 16 << 20};
    AUTO_BUFFER struct buffer of_b = {.limit = 16 << 20};
    return list_settings(a, only_unsafe, &of_a) && list_settings(b, only_unsafe, &of_b) &&
           same_content(&of_a, &of_b);
}

static bool is_plain(const struct git_setting *setting, const void *context)
{
    (void)context;
    return setting->is_plain && setting->key[0] != 'x'; /* so that some plain ones are left out */
}

/* A file that git refuses runs nothing. In any other, git finds just what the sweep has judged. */
static void check_filter(struct span text)
{
    char dropped[64];
    AUTO_BUFFER struct buffer kept = {0};
    AUTO_GIT_ENTRIES struct git_entries entries;
    git_config_filter(text, is_plain, NULL, &kept, dropped, sizeof dropped);
    REQUIRE(is_harmless(span_of(dropped)));
    struct span rest = buffer_span(&kept);
    struct git_setting setting = {0};
    bool is_valid = git_entries_parse(&entries, rest);
    for (size_t i = 0; is_valid && i < entries.count; i++) {
        const struct git_entry *entry = &entries.items[i];
        if (!entry->key)
            continue;
        do
            REQUIRE(git_config_next(&rest, &setting));
        while (!setting.key[0]);
        REQUIRE(!strcmp(entry->section, setting.section) && !strcmp(entry->key, setting.key));
        REQUIRE(!strcmp(entry->value ? entry->value : "", setting.value));
    }
}

static bool refuse_remote(const void *context, const char *url)
{
    (void)context, (void)url;
    return false;
}

static void check_merges(struct span base, struct span changed)
{
    AUTO_BUFFER struct buffer all = {.limit = 16 << 20};
    AUTO_BUFFER struct buffer harmless = {.limit = 16 << 20};
    AUTO_BUFFER struct buffer untouched = {0};
    enum git_merge_result result = git_merge_onto(base, changed, base, &all);
    if (result == GIT_MERGE_FAILED)
        return;
    REQUIRE(result == GIT_MERGE_WHOLE && have_same_settings(buffer_span(&all), changed, false));
    REQUIRE(git_merge_onto(base, base, changed, &untouched) == GIT_MERGE_WHOLE);
    REQUIRE(same_bytes(buffer_span(&untouched), changed));
    struct git_merge_filter filter = {.accepts_local_remote = refuse_remote};
    REQUIRE(git_merge_harmless(base, changed, filter, &harmless) != GIT_MERGE_FAILED);
    REQUIRE(have_same_settings(buffer_span(&harmless), base, true));
}

void fuzz_git_config(struct span input)
{
    check_filter(input);
    struct span base = take_until(&input, '\0');
    check_merges(base, input);
}
