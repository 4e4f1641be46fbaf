#include "cli/line_diff.h"

#include "base/list.h"
#include "base/map.h"

#include <string.h>

/* A search that takes more edits stops at its best point. The patch stays right, if longer. */
enum {
    MOST_EDITS = 256
};

/* A line that the other text has too. `line_id` is the same for equal lines. */
struct candidate {
    struct line *line;
    const void *line_id;
};

struct part {
    struct candidate *items;
    long count;
};

struct point {
    long old, new;
};

/* From one end: for each diagonal (old - new), the most old lines passed, or -1. */
struct search {
    bool is_backward;
    long reach[2 * MOST_EDITS + 3];
};

static bool split(struct span text, struct lines *lines)
{
    while (text.length) {
        struct line *items = array_grow(lines->items, lines->count, sizeof *items);
        if (!items)
            return false;
        size_t length = SMALLER(span_find(text, "\n") + 1, text.length);
        lines->items = items;
        items[lines->count++] = (struct line){{text.data, length}, true};
        text = span_from(text, length);
    }
    return true;
}

static long *reach(struct search *search, long diagonal)
{
    return &search->reach[diagonal + MOST_EDITS + 1];
}

static const void *line_id_at(const struct search *search, struct part part, long passed)
{
    return part.items[search->is_backward ? part.count - 1 - passed : passed].line_id;
}

/* One more edit, and then along all the lines that match. */
static long advance(struct search *search, struct part old, struct part new, long edits,
                    long diagonal)
{
    long removed = diagonal > -edits ? *reach(search, diagonal - 1) : -1;
    long added = diagonal < edits ? *reach(search, diagonal + 1) : -1;
    long passed = edits ? -1 : 0;
    if (removed >= 0 && removed < old.count)
        passed = removed + 1;
    if (added > passed && added - diagonal <= new.count)
        passed = added;
    while (passed >= 0 && passed < old.count &&
           passed - diagonal < new.count &&line_id_at(search, old, passed) ==
               line_id_at(search, new, passed - diagonal))
        passed++;
    return *reach(search, diagonal) = passed;
}

/* A point on a shortest path, where the searches from both ends meet. */
static struct point find_middle(struct part old, struct part new)
{
    struct search forward;
    struct search backward;
    struct point best = {0, 0};
    long shift = old.count - new.count;
    forward.is_backward = false;
    backward.is_backward = true;
    for (long edits = 0; edits <= MOST_EDITS; edits++) {
        for (long diagonal = -edits; diagonal <= edits; diagonal += 2) {
            long passed = advance(&forward, old, new, edits, diagonal);
            if (passed >= 0 && 2 * passed - diagonal > best.old + best.new)
                best = (struct point){passed, passed - diagonal};
            if (passed >= 0 && shift % 2 && labs(shift - diagonal) < edits &&
                *reach(&backward, shift - diagonal) >= old.count - passed)
                return (struct point){passed, passed - diagonal};
        }
        for (long diagonal = -edits; diagonal <= edits; diagonal += 2) {
            long passed = advance(&backward, old, new, edits, diagonal);
            if (passed >= 0 && shift % 2 == 0 && labs(shift - diagonal) <= edits &&
                *reach(&forward, shift - diagonal) >= old.count - passed)
                return (struct point){old.count - passed, new.count - (passed - diagonal)};
        }
    }
    return best;
}

static struct part part_from(struct part part, long offset)
{
    return (struct part){part.items + offset, part.count - offset};
}

static bool keep_if_equal(const struct candidate *old, const struct candidate *new)
{
    if (old->line_id == new->line_id)
        old->line->is_changed = new->line->is_changed = false;
    return old->line_id == new->line_id;
}

static void keep_common(struct part old, struct part new)
{
    while (old.count && new.count) {
        if (keep_if_equal(old.items, new.items)) {
            old = part_from(old, 1);
            new = part_from(new, 1);
        } else if (keep_if_equal(&old.items[old.count - 1], &new.items[new.count - 1])) {
            old.count--;
            new.count--;
        } else {
            struct point middle = find_middle(old, new);
            keep_common((struct part){old.items, middle.old}, (struct part){new.items, middle.new});
            old = part_from(old, middle.old);
            new = part_from(new, middle.new);
        }
    }
}

/* Lines that only one text has stay out of the search, which makes a rewritten file cheap. */
static bool find_candidates(const struct lines *lines, const struct map *other, struct map *own,
                            struct part *part)
{
    for (size_t i = 0; i < lines->count; i++) {
        struct line *line = &lines->items[i];
        void *line_id = map_get(other, line->text);
        if (!line_id)
            continue;
        part->items[part->count++] = (struct candidate){line, line_id};
        if (own && !map_get(own, line->text) && !map_add(own, line->text, line_id))
            return false;
    }
    return true;
}

static bool compare(const struct lines *old, const struct lines *new)
{
    struct candidate *candidates = calloc(old->count + new->count, sizeof *candidates);
    struct map in_old = {0};
    struct map in_both = {0};
    if (!candidates)
        return false;
    struct part old_part = {candidates, 0};
    struct part new_part = {candidates + old->count, 0};
    bool found = true;
    for (struct line *line = old->items; found && line < old->items + old->count; line++)
        found = map_get(&in_old, line->text) || map_add(&in_old, line->text, line);
    found = found && find_candidates(new, &in_old, &in_both, &new_part) &&
            find_candidates(old, &in_both, NULL, &old_part);
    map_clear(&in_old, NULL);
    map_clear(&in_both, NULL);
    if (found)
        keep_common(old_part, new_part);
    free(candidates);
    return found;
}

static bool keep_line_if_equal(struct line *old, struct line *new)
{
    old->is_changed = new->is_changed =
        old->text.length != new->text.length ||
        memcmp(old->text.data, new->text.data, old->text.length) != 0;
    return !old->is_changed;
}

bool line_diff(struct span old_text, struct span new_text, struct lines *old, struct lines *new)
{
    *old = *new = (struct lines){0};
    if (!split(old_text, old) || !split(new_text, new))
        return false;
    /* Most edits leave both ends alone, and those lines need no hashing. */
    struct lines from = *old;
    struct lines to = *new;
    for (; from.count && to.count && keep_line_if_equal(from.items, to.items);
         from.count--, to.count--) {
        from.items++;
        to.items++;
    }
    for (; from.count && to.count; from.count--, to.count--)
        if (!keep_line_if_equal(&from.items[from.count - 1], &to.items[to.count - 1]))
            return compare(&from, &to);
    return true;
}
