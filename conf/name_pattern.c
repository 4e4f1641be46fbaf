#include "conf/name_pattern.h"

#include <string.h>

/* A label, split at its star. Without one, `head` and `tail` are both all of it. */
struct label {
    struct span head, tail;
    bool has_star;
};

const char *name_pattern_domain(const char *pattern)
{
    const char *star = strrchr(pattern, '*');
    const char *dot = star ? strchr(star, '.') : NULL;
    return dot ? dot + 1 : pattern;
}

size_t name_pattern_count_labels(const char *pattern)
{
    size_t count = 1;
    for (; *pattern; pattern++)
        count += *pattern == '.';
    return count;
}

/* With a letter for each star it is an ordinary name, which host_parse can judge. */
bool name_pattern_parse(struct span text, struct host *pattern, struct error *err)
{
    char plain[4 * HOST_NAME_SIZE];
    size_t after_stars = 0;
    bool label_has_star = false;
    bool is_ascii = true;
    if (text.length > sizeof plain)
        return fail(err, "the name is longer than %d characters", HOST_NAME_SIZE - 1);
    for (size_t i = 0; i < text.length; i++) {
        bool is_star = text.data[i] == '*';
        if (is_star && label_has_star)
            return fail(err, "a label takes one star; for subdomains at any depth, start with *.");
        label_has_star = is_star || (label_has_star && text.data[i] != '.');
        is_ascii &= (uint8_t)text.data[i] < 0x80;
        if (label_has_star && !is_ascii)
            return fail(err, "up to the last star, write an international name as xn--...");
        after_stars = is_star ? i + 1 : after_stars;
        plain[i] = (char)(is_star ? 'x' : text.data[i]);
    }
    bool is_numeric = true;
    for (size_t i = 0; i < text.length; i++)
        is_numeric &= strchr("0123456789.*", text.data[i]) != NULL;
    bool is_parsed = !is_numeric && host_parse((struct span){plain, text.length}, pattern, err);
    if (is_numeric || (is_parsed && host_is_address(pattern)))
        return fail(err, "a wildcard needs a name; write addresses as a block like 192.0.2.0/24");
    for (size_t i = 0; is_parsed && i < after_stars; i++)
        pattern->name[i] = (char)(text.data[i] == '*' ? '*' : pattern->name[i]);
    const char *domain = name_pattern_domain(pattern->name);
    return is_parsed &&
           ((strchr(domain, '.') && !strchr(domain, '*')) ||
            fail(err, "a wildcard on a top-level domain is too wide; name a domain under it"));
}

static struct label take_last_label(struct span *name)
{
    size_t start = name->length;
    while (start && name->data[start - 1] != '.')
        start--;
    struct span text = span_from(*name, start);
    size_t star = span_find(text, "*");
    bool has_star = star < text.length;
    name->length = start ? start - 1 : 0;
    return (struct label){{text.data, star}, has_star ? span_from(text, star + 1) : text, has_star};
}

static bool ends_agree(const struct label *a, const struct label *b)
{
    size_t tail = SMALLER(a->tail.length, b->tail.length);
    return !memcmp(a->head.data, b->head.data, SMALLER(a->head.length, b->head.length)) &&
           !memcmp(a->tail.data + a->tail.length - tail, b->tail.data + b->tail.length - tail,
                   tail);
}

static bool label_covers(const struct label *outer, const struct label *inner)
{
    bool fits = !outer->has_star  ? !inner->has_star && outer->head.length == inner->head.length
                : inner->has_star ? outer->head.length <= inner->head.length &&
                                        outer->tail.length <= inner->tail.length
                                  : outer->head.length + outer->tail.length <= inner->head.length;
    return fits && ends_agree(outer, inner);
}

static bool labels_overlap(const struct label *a, const struct label *b)
{
    return a->has_star && b->has_star ? ends_agree(a, b) : label_covers(a, b) || label_covers(b, a);
}

static bool holds_for_each_label(struct span a, struct span b,
                                 bool (*holds)(const struct label *, const struct label *))
{
    while (a.length && b.length) {
        struct label of_a = take_last_label(&a);
        struct label of_b = take_last_label(&b);
        if (!holds(&of_a, &of_b))
            return false;
    }
    return true;
}

bool name_pattern_covers(const char *outer, const char *inner)
{
    return holds_for_each_label(span_of(outer), span_of(inner), label_covers);
}

bool name_patterns_overlap(const char *a, const char *b)
{
    return holds_for_each_label(span_of(a), span_of(b), labels_overlap);
}
