#include "conf/percent.h"

#include <ctype.h>

int percent_escaped_byte(struct span text)
{
    if (text.length < 3 || text.data[0] != '%' || !isxdigit((unsigned char)text.data[1]) ||
        !isxdigit((unsigned char)text.data[2]))
        return -1;
    return (int)strtol((const char[]){text.data[1], text.data[2], '\0'}, NULL, 16);
}
