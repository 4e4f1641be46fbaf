#include "conf/values.h"

#include "conf/rule.h"

bool value_check_rule(struct span value, struct error *err)
{
    struct rule rule;
    return rule_parse(value, &rule, err);
}

bool value_check_private_rule(struct span value, struct error *err)
{
    struct rule rule;
    if (!rule_parse(value, &rule, err))
        return false;
    if (rule.kind == RULE_ANY)
        return fail(err, "'*' would turn the address guard off; name a block or a host");
    return true;
}

bool value_check_path(struct span value, struct error *err)
{
    return value.length ? true : fail(err, "the path is empty");
}

bool value_check_denial_kinds(struct span value, struct error *err)
{
    struct span word;
    bool valid = false;
    while (span_next_word(&value, ",", &word))
        if (!(valid = span_equals(word, "net") || span_equals(word, "file")))
            break;
    return valid ? true : fail(err, "expected net, file or net,file");
}

/* Reads a number with up to three decimals as thousandths; 0 if it is anything else. */
static uint64_t thousandths(struct span text)
{
    struct span whole = {text.data, span_find(text, ".")};
    struct span decimals = span_from(text, whole.length + 1);
    uint64_t units;
    uint64_t fraction = 0;
    if (!span_to_number(whole, UINT32_MAX, &units) || decimals.length > 3 ||
        (whole.length < text.length && !span_to_number(decimals, 999, &fraction)))
        return 0;
    for (size_t digits = decimals.length; digits < 3; digits++)
        fraction *= 10;
    return units * 1000 + fraction;
}

bool value_check_seconds(struct span value, struct error *err)
{
    if (thousandths(value))
        return true;
    return fail(err, "'%.*s' is not a number of seconds above zero, such as 30 or 2.5",
                (int)value.length, value.data);
}

uint64_t value_milliseconds(const char *seconds)
{
    return thousandths(span_of(seconds));
}

bool value_lists(const char *list, const char *word)
{
    struct span rest = span_of(list);
    struct span item;
    while (span_next_word(&rest, ",", &item))
        if (span_equals(item, word))
            return true;
    return false;
}
