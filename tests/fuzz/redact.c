/*
 * The filters of secrets. A token is put on a line of its own, anywhere in the input; it must be in
 * no copy of a settings file and no logged command line. Unless asked to, a filter changes nothing.
 */
#include "fuzz.h"

#include "conf/argument_mask.h"
#include "files/secrets/redact.h"

#include <string.h>

#define TOKEN_TAIL "Zq8Lw3Rt6Yv1Kp4Hs7Dn2Bf5Gm9Xc0Ja3Ue6"

typedef void redactor(struct redaction *redaction, struct span text);

static bool has_token(struct span text)
{
    return memmem(text.data, text.length, TOKEN_TAIL, 12);
}

static void check_copy(redactor *redact, struct span planted, bool is_properties)
{
    static const struct stand_ins none;
    static const struct config no_options;
    struct redaction idle = {&none, &no_options, .is_properties = is_properties};
    struct redaction active = idle;
    active.removes_secrets = true;
    redact(&idle, planted);
    redact(&active, planted);
    REQUIRE(same_bytes(buffer_span(&idle.out), planted) && !idle.removed);
    REQUIRE(!active.out.failed && !has_token(buffer_span(&active.out)));
    buffer_clear(&idle.out);
    buffer_clear(&active.out);
}

/* NUL parts the words, and the first is the program. */
static void check_arguments(struct span planted)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_BUFFER struct buffer packed = {0};
    char line[ARGUMENTS_TEXT_SIZE];
    while (planted.length || !words.count)
        REQUIRE(strings_adopt(&words, text_copy(take_until(&planted, '\0'))));
    arguments_pack(words.items, &packed);
    const char *program = has_token(span_of(words.items[0])) ? "sh" : words.items[0];
    arguments_mask(&(struct strings){0}, program, buffer_span(&packed), line);
    REQUIRE(!has_token(span_of(line)));
}

void fuzz_redact(struct span input)
{
    AUTO_BUFFER struct buffer text = {0};
    if (has_token(input))
        return;
    buffer_add_span(&text, take_piece(&input, choice_from(input, input.length + 1)));
    buffer_add_text(&text, "\nghp_" TOKEN_TAIL "\n");
    buffer_add_span(&text, input);
    AUTO_FREE char *exact = exact_copy(buffer_span(&text));
    struct span planted = {exact, buffer_length(&text)};
    check_copy(redact_settings, planted, false);
    check_copy(redact_settings, planted, true);
    check_copy(redact_xml, planted, false);
    check_copy(redact_shell, planted, false);
    check_arguments(planted);
}
