#include "conf/strictness.h"

#include "conf/values.h"

#include <string.h>

/* Any other flag is taken to grant something. */
static bool is_restricting_flag(enum option_id id)
{
    return id == OPTION_INSPECT || id == OPTION_REFUSE_OPAQUE || id == OPTION_OVERLAY ||
           id == OPTION_READ_ONLY || id == OPTION_FRESH_HOME || id == OPTION_ONLY_LISTED_WRITES ||
           id == OPTION_AUTO_SECRETS;
}

static int64_t position_in(const char *strictest_first, const char *word)
{
    return strstr(strictest_first, word) - strictest_first;
}

/* Higher is looser. With a NULL value, only the result counts. */
static bool measure(enum option_id id, const char *value, int64_t *room)
{
    if (option_table[id].shape == SHAPE_FLAG)
        *room = (value && !strcmp(value, "true")) != is_restricting_flag(id);
    else if (id == OPTION_LEVEL)
        *room = value ? position_in("paranoid private standard permissive", value) : 0;
    else if (id == OPTION_IF_UNAVAILABLE)
        *room = value ? position_in("fail warn", value) : 0;
    else if (option_table[id].validate == value_check_decimal)
        *room = (int64_t)value_thousandths(value);
    else if (id == OPTION_MEMORY)
        *room = (int64_t)value_bytes(value);
    else if (id == OPTION_PIDS)
        *room = value_number(value);
    else if (id == OPTION_LOG_SIZE)
        *room = -(int64_t)value_bytes(value);
    else if (id == OPTION_LOG_KEEP || id == OPTION_SEARCH_DEPTH)
        *room = -(int64_t)value_number(value);
    else
        return false;
    return true;
}

bool strictness_applies_to(enum option_id id)
{
    return measure(id, NULL, &(int64_t){0});
}

bool strictness_is_at_least(enum option_id id, const char *value, const char *other)
{
    int64_t room;
    int64_t other_room;
    return measure(id, value, &room) && measure(id, other, &other_room) && room <= other_room;
}
