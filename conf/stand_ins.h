/* The secrets of a run, for code that puts their stand-ins into files and variables. */
#pragma once

#include "base/text.h"

struct stand_in {
    const char *variable; /* NULL for a secret that has none, and for a spelling in Base64 */
    const char *real, *text;
};

/* The longest first, since one secret may be part of another. A zeroed one holds none. */
struct stand_ins {
    struct stand_in *items;
    size_t count;
};

/* The stand-in that this variable holds, or NULL. */
const char *stand_ins_for(const struct stand_ins *stand_ins, struct span variable);

/* Whether `text` is a stand-in, alone or after a user's name or a word such as Bearer. */
bool stand_ins_match(const struct stand_ins *stand_ins, struct span text);

/* Overwrites each real value. False if there was none. */
bool stand_ins_apply(const struct stand_ins *stand_ins, char *bytes, size_t length);
