/*
 * What a command in a jail may send to delegate a run. A narrowing loses nothing when it is written
 * and read again, and a delegated request neither outlives its caller nor gets the jail's
 * variables.
 */
#include "fuzz.h"

#include "base/fd.h"
#include "conf/narrowing.h"
#include "jail/builtins/builtins.h"
#include "jail/linux/init/call_request.h"

#include <string.h>

static void require_same_limits(const struct narrowing *a, const struct narrowing *b)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct settings *of_a = &a->config.settings[id];
        const struct settings *of_b = &b->config.settings[id];
        REQUIRE(a->lists[id] == b->lists[id] && of_a->count == of_b->count);
        for (size_t i = 0; i < of_a->count; i++)
            REQUIRE(!strcmp(of_a->items[i].value, of_b->items[i].value));
    }
    REQUIRE(a->keeps_home == b->keeps_home && a->hide_globs.count == b->hide_globs.count &&
            a->protect_globs.count == b->protect_globs.count);
}

static void check_narrowing(struct span input)
{
    json_auto_t *object = json_loadb(input.data, input.length, 0, NULL);
    AUTO_NARROWING struct narrowing first = {0};
    AUTO_NARROWING struct narrowing second = {0};
    struct error err = {0};
    if (!narrowing_read(&first, object, &err)) {
        REQUIRE(*err.text);
        return;
    }
    REQUIRE(!json_is_true(json_object_get(object, "no_network")) ||
            (first.lists[OPTION_ALLOW] && !first.config.settings[OPTION_ALLOW].count));
    REQUIRE(!json_is_true(json_object_get(object, "read_only")) || first.lists[OPTION_WRITE]);
    json_auto_t *written = narrowing_write(&first, &err);
    REQUIRE(written && narrowing_read(&second, written, &err));
    require_same_limits(&first, &second);
}

static size_t count_words(struct span items)
{
    size_t count = 0;
    while (memchr(items.data, '\0', items.length))
        count += take_until(&items, '\0').data[0] == CALL_WORD;
    return count;
}

static void check_request(struct span input, bool is_simple)
{
    struct call_request request = {
        .file = system_memory_file("request"), .is_simple = is_simple, .is_delegated = true};
    struct error err = {0};
    REQUIRE(fd_write_all(request.file, input.data, input.length) &&
            lseek(request.file, 0, SEEK_SET) == 0);
    if (call_request_read(&request, &err)) {
        REQUIRE(request.command.count && !builtins_include(request.command.items[0]));
        REQUIRE(is_simple || request.command.count == count_words(input));
        REQUIRE(request.empties_environment && !request.is_background);
        REQUIRE(request.timeout_ms <= INT64_MAX / 2);
    } else {
        REQUIRE(*err.text);
    }
    strings_clear(&request.command);
    strings_clear(&request.set);
    strings_clear(&request.unset);
    buffer_clear(&request.items);
}

void fuzz_call(struct span input)
{
    check_narrowing(input);
    check_request(input, false);
    check_request(input, true);
}
