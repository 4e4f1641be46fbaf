/*
 * devcontainer.json: plain JSON reads as jansson reads it, comments and trailing commas change
 * nothing, and no variable expands to what the jail does not have.
 */
#include "fuzz.h"

#include "environment/devcontainer/expand.h"
#include "environment/devcontainer/file.h"

#include <string.h>

static json_t *parse(struct span content)
{
    struct error err = {0};
    json_t *file = devcontainer_parse("file", content, &err);
    REQUIRE(file || text_starts_with(err.text, "file"));
    return file;
}

/* Indented JSON has a line break between any two members, and none in a string. */
static void check_as_people_write_it(json_t *file)
{
    AUTO_FREE char *plain = json_dumps(file, JSON_INDENT(1));
    AUTO_BUFFER struct buffer text = {.limit = 64 << 20};
    buffer_add_text(&text, "\xef\xbb\xbf");
    for (struct span rest = span_of(plain), line; span_next_word(&rest, "\n", &line);) {
        buffer_add_span(&text, span_trim(line));
        buffer_add_text(&text, rest.length && span_find(span_trim(rest), "]}") == 0 ? "," : "");
        buffer_add_text(&text, "/* \" // */ // \"/*,\r\n");
    }
    json_auto_t *again = parse(buffer_span(&text));
    REQUIRE(buffer_length(&text) > DEVCONTAINER_MOST_BYTES || json_equal(file, again));
}

static void check_expansion(struct span input)
{
    AUTO_STRINGS struct strings variables = {0};
    REQUIRE(strings_add(&variables, "A=${localEnv:B}") && strings_add(&variables, "B=\1\2\3"));
    struct devcontainer_scope scope = {"/work", &variables, &variables};
    AUTO_FREE char *text = text_copy(input);
    AUTO_FREE char *expanded = devcontainer_expand(&scope, text);
    REQUIRE(expanded && (strstr(text, "${") || !strcmp(expanded, text)));
    /* A value is not expanded again. */
    REQUIRE(!strchr(expanded, '\2') || strchr(text, '\2') || strstr(text, ":B"));
}

void fuzz_devcontainer(struct span input)
{
    json_auto_t *file = parse(input);
    json_auto_t *plain = json_loadb(input.data, input.length, 0, NULL);
    REQUIRE(!file || !plain || json_equal(file, plain));
    check_expansion(input);
    if (!file)
        return;
    check_as_people_write_it(file);
    AUTO_STRINGS struct strings lines = {0};
    REQUIRE(devcontainer_list_unsupported(file, &lines));
    REQUIRE(lines.count || !json_is_true(json_object_get(file, "privileged")));
}
