#include "base/system.h"

#include <link.h>
#include <sys/auxv.h>

struct search {
    struct strings *paths;
    bool wants_loader;
};

static int add_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    return info->dlpi_name[0] == '/' &&
           (info->dlpi_addr == getauxval(AT_BASE)) == search->wants_loader &&
           !strings_add(search->paths, info->dlpi_name);
}

bool system_own_libraries(struct strings *paths)
{
    return !dl_iterate_phdr(add_library, &(struct search){paths, true}) && paths->count &&
           !dl_iterate_phdr(add_library, &(struct search){paths, false});
}
