#include "cli/patch.h"

#include "cli/line_diff.h"

#include <string.h>

enum {
    CONTEXT_LINES = 3,
    SNIFFED_BYTES = 8000, /* as in git */
};

struct texts {
    struct lines old, new;
};

struct place {
    size_t old, new;
};

static bool is_binary(struct span text)
{
    return text.length && memchr(text.data, '\0', SMALLER(text.length, SNIFFED_BYTES));
}

/* The workload wrote these lines, so nothing in them may act on the terminal. Tabs stay. */
static void print_line(FILE *out, char sign, struct span text)
{
    bool has_newline = text.data[text.length - 1] == '\n';
    text.length -= has_newline;
    putc(sign, out);
    while (text.length) {
        size_t length = 0;
        while (length < text.length && (text.data[length] == '\t' ||
                                        (text.data[length] >= ' ' && text.data[length] <= '~')))
            length++;
        if (length) {
            fwrite(text.data, 1, length, out);
        } else {
            char shown[32];
            length = LARGER(utf8_decode(text, &(uint32_t){0}), 1);
            fputs(text_escape(shown, sizeof shown, text.data, length), out);
        }
        text = span_from(text, length);
    }
    fputs(has_newline ? "\n" : "\n\\ No newline at end of file\n", out);
}

static bool is_changed(const struct lines *lines, size_t index)
{
    return index < lines->count && lines->items[index].is_changed;
}

static bool is_at_change(const struct texts *texts, struct place at)
{
    return is_changed(&texts->old, at.old) || is_changed(&texts->new, at.new);
}

static struct place pass_common(const struct texts *texts, struct place at, size_t most)
{
    for (; most && at.old < texts->old.count && !is_at_change(texts, at); most--)
        at = (struct place){at.old + 1, at.new + 1};
    return at;
}

/* Changes share a hunk if their contexts would touch. */
static struct place find_hunk_end(const struct texts *texts, struct place at)
{
    for (;;) {
        while (is_changed(&texts->old, at.old))
            at.old++;
        while (is_changed(&texts->new, at.new))
            at.new ++;
        struct place next = pass_common(texts, at, 2 * CONTEXT_LINES);
        if (!is_at_change(texts, next))
            return pass_common(texts, at, CONTEXT_LINES);
        at = next;
    }
}

static void print_range(FILE *out, const char *before, size_t start, size_t end)
{
    fprintf(out, "%s%zu", before, start + (end > start));
    if (end - start != 1)
        fprintf(out, ",%zu", end - start);
}

static void print_hunk(FILE *out, const struct texts *texts, struct place at, struct place end)
{
    print_range(out, "@@ -", at.old, end.old);
    print_range(out, " +", at.new, end.new);
    fputs(" @@\n", out);
    while (at.old < end.old || at.new < end.new) {
        if (is_changed(&texts->old, at.old)) {
            print_line(out, '-', texts->old.items[at.old++].text);
            continue;
        }
        bool is_added = is_changed(&texts->new, at.new);
        print_line(out, is_added ? '+' : ' ', texts->new.items[at.new ++].text);
        at.old += !is_added;
    }
}

static void print_hunks(FILE *out, const struct texts *texts)
{
    for (struct place end = {0, 0};;) {
        struct place first = pass_common(texts, end, SIZE_MAX);
        if (!is_at_change(texts, first))
            return;
        size_t before = SMALLER(first.old - end.old, CONTEXT_LINES);
        end = find_hunk_end(texts, first);
        print_hunk(out, texts, (struct place){first.old - before, first.new - before}, end);
    }
}

bool patch_print(FILE *out, struct span old, struct span new)
{
    if (is_binary(old) || is_binary(new)) {
        if (old.length != new.length || memcmp(old.data, new.data, old.length) != 0)
            fputs("(binary)\n", out);
        return true;
    }
    struct texts texts;
    bool compared = line_diff(old, new, &texts.old, &texts.new);
    if (compared)
        print_hunks(out, &texts);
    free(texts.old.items);
    free(texts.new.items);
    return compared;
}
