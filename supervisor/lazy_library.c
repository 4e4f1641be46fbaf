/* The first call of a function whose library is loaded late. See cmake/late_libraries.cmake. */
#include "base/error.h"
#include "supervisor/abort_handler.h"

#include <dlfcn.h>
#include <errno.h>

struct late_function {
    void *_Atomic address;
    const char *library, *name;
};

void *late_resolve(struct late_function *function);

__attribute__((used)) void *late_resolve(struct late_function *function)
{
    int saved = errno;
    void *library = dlopen(function->library, RTLD_NOW);
    void *address = library ? dlsym(library, function->name) : NULL;
    if (!address) {
        notice("cannot load %s: %s; ending at once", function->name, dlerror());
        abort_handler_exit();
    }
    errno = saved;
    function->address = address;
    return address;
}
