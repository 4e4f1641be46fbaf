#include "conf/stand_ins.h"

#include <string.h>

const char *stand_ins_for(const struct stand_ins *stand_ins, struct span variable)
{
    for (size_t i = 0; i < stand_ins->count; i++)
        if (stand_ins->items[i].variable && span_equals(variable, stand_ins->items[i].variable))
            return stand_ins->items[i].text;
    return NULL;
}

bool stand_ins_match(const struct stand_ins *stand_ins, struct span text)
{
    for (size_t i = 0; i < stand_ins->count; i++) {
        const char *stand_in = stand_ins->items[i].text;
        size_t start = text.length - SMALLER(text.length, strlen(stand_in));
        if (span_equals(span_from(text, start), stand_in) &&
            (!start || span_find(text, ": ") == start - 1))
            return true;
    }
    return false;
}

bool stand_ins_apply(const struct stand_ins *stand_ins, char *bytes, size_t length)
{
    bool found = false;
    for (size_t i = 0; i < stand_ins->count; i++)
        found |= text_overwrite_all(bytes, length, span_of(stand_ins->items[i].real),
                                    stand_ins->items[i].text);
    return found;
}
