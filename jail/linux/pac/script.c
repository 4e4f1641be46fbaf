#include "jail/linux/pac/script.h"

#include "base/fd.h"
#include "proxy/pac/source.h"

#include "functions_js.h"

#include <malloc.h>
#include <string.h>

/* One for the process, which ends after one question and so frees nothing. */
static const struct duktape *duk;
static size_t bytes_in_use;

static void send_line(enum pac_line kind, const char *text)
{
    char line[PAC_LINE_SIZE] = {(char)kind};
    size_t length = 1;
    for (; *text && length < sizeof line - 1; text++)
        line[length++] = (char)(*text == '\n' ? ' ' : *text);
    line[length++] = '\n';
    if (write(PAC_SCRIPT_CHANNEL, line, length) < 0)
        _exit(EXIT_FAILURE);
}

_Noreturn void pac_script_fail(const char *why)
{
    send_line(PAC_LINE_FAILURE, why);
    _exit(EXIT_FAILURE);
}

static void read_line(char line[PAC_LINE_SIZE])
{
    size_t length = 0;
    while (length < PAC_LINE_SIZE && fd_read_exactly(PAC_SCRIPT_CHANNEL, &line[length], 1)) {
        if (line[length++] == '\n') {
            line[length - 1] = '\0';
            return;
        }
    }
    _exit(EXIT_FAILURE);
}

/* An error that the script could catch would let it go on at the limit. */
static void *reallocate(void *unused, void *memory, duk_size_t size)
{
    (void)unused;
    bytes_in_use -= malloc_usable_size(memory);
    if (!size) {
        free(memory);
        return NULL;
    }
    void *moved =
        bytes_in_use + size <= PAC_SCRIPT_MOST_BYTES_IN_USE ? realloc(memory, size) : NULL;
    if (!moved)
        pac_script_fail("it needs more than 128 MiB of memory");
    bytes_in_use += malloc_usable_size(moved);
    return moved;
}

static void *allocate(void *unused, duk_size_t size)
{
    return reallocate(unused, NULL, size);
}

static void release(void *unused, void *memory)
{
    reallocate(unused, memory, 0);
}

static void on_fatal_error(void *unused, const char *why)
{
    (void)unused;
    pac_script_fail(why);
}

/* Duktape takes each half of a surrogate pair as a character, as JavaScript does. */
static void add_character(struct buffer *out, uint32_t code)
{
    if (code < 0x80) {
        buffer_add_u8(out, code < '\t' || (code > '\r' && code < ' ') ? ' ' : code);
        return;
    }
    if (code >= 0x800)
        buffer_add_u8(out, 0xe0 | code >> 12);
    buffer_add_u8(out, code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
    buffer_add_u8(out, 0x80 | (code & 0x3f));
}

/* Scripts come in UTF-8, UTF-16 and Latin-1, and with a NUL or Ctrl-Z at the end. */
static void decode(struct span bytes, struct buffer *out)
{
    const uint8_t *unit = (const uint8_t *)bytes.data;
    size_t high = span_starts_nocase(bytes, "\xff\xfe");
    if (high || span_starts_nocase(bytes, "\xfe\xff")) {
        for (size_t i = 2; i + 1 < bytes.length; i += 2)
            add_character(out, (uint32_t)unit[i + high] << 8 | unit[i + !high]);
        return;
    }
    for (size_t length; bytes.length; bytes = span_from(bytes, LARGER(length, 1))) {
        if ((length = utf8_decode(bytes, &(uint32_t){0})) > 1)
            buffer_add(out, bytes.data, length);
        else
            add_character(out, (uint8_t)bytes.data[0]);
    }
}

static struct span read_script(void)
{
    static struct buffer raw = {.limit = 2 * PAC_MOST_SCRIPT_BYTES};
    static struct buffer text = {.limit = 4 * PAC_MOST_SCRIPT_BYTES};
    char line[PAC_LINE_SIZE];
    uint64_t length = 0;
    read_line(line);
    char *room = span_to_number(span_of(line), PAC_MOST_SCRIPT_BYTES, &length)
                     ? buffer_reserve(&raw, (size_t)length + 1)
                     : NULL;
    if (!room || !fd_read_exactly(PAC_SCRIPT_CHANNEL, room, (size_t)length))
        pac_script_fail("it cannot be read");
    decode((struct span){room, (size_t)length}, &text);
    buffer_add_u8(&text, '\n');
    if (text.failed)
        pac_script_fail("out of memory");
    return buffer_span(&text);
}

static duk_ret_t look_up(duk_context *context)
{
    char addresses[PAC_LINE_SIZE];
    send_line(PAC_LINE_LOOKUP, duk->safe_to_lstring(context, 0, NULL));
    read_line(addresses);
    duk->push_string(context, addresses);
    return 1;
}

static void check(duk_context *context, duk_int_t result)
{
    if (result != DUK_EXEC_SUCCESS)
        pac_script_fail(duk->safe_to_lstring(context, -1, NULL));
}

static void push_program(duk_context *context, const char *name, struct span source)
{
    const duk_uint_t one_argument = 1;
    duk->push_string(context, name);
    check(context, duk->compile_raw(context, source.data, source.length,
                                    one_argument | DUK_COMPILE_SAFE | DUK_COMPILE_NOSOURCE));
}

/* functions.js evaluates to the function that is called here. */
_Noreturn void pac_script_run(const struct duktape *engine)
{
    duk = engine;
    duk_context *context = duk->create_heap(allocate, reallocate, release, NULL, on_fatal_error);
    if (!context)
        pac_script_fail("out of memory");
    push_program(context, "functions",
                 (struct span){(const char *)functions_js, sizeof functions_js});
    check(context, duk->pcall(context, 0));
    for (int i = 0; i < 3; i++) {
        char line[PAC_LINE_SIZE];
        read_line(line);
        duk->push_string(context, line);
    }
    push_program(context, "script", read_script());
    duk->push_c_function(context, look_up, 1);
    check(context, duk->pcall(context, 5));
    send_line(PAC_LINE_RESULT, duk->safe_to_lstring(context, -1, NULL));
    _exit(EXIT_SUCCESS);
}
