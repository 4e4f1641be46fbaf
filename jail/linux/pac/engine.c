#include "jail/linux/pac/engine.h"

#include "base/fd.h"

#include <dlfcn.h>
#include <string.h>

#ifdef DUKTAPE_LIBRARY
__asm__(".pushsection .rodata\n"
        "duktape_image_start: .incbin \"" DUKTAPE_LIBRARY "\"\n"
        "duktape_image_end:\n"
        ".globl duktape_image_start, duktape_image_end\n"
        ".hidden duktape_image_start, duktape_image_end\n"
        ".popsection");
extern const char duktape_image_start[], duktape_image_end[];

static void *open_library(struct error *err)
{
    char path[32];
    AUTO_CLOSE int fd = system_memory_file("duktape");
    if (fd < 0 || !fd_write_all(fd, duktape_image_start,
                                (uintptr_t)duktape_image_end - (uintptr_t)duktape_image_start)) {
        error_set_errno(err, "cannot unpack Duktape, which runs PAC files");
        return NULL;
    }
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        error_set(err, "cannot load Duktape, which runs PAC files: %s", dlerror());
    return handle;
}
#else
static void *open_library(struct error *err)
{
    char name[32];
    text_format(name, sizeof name, "libduktape.so.%ld", DUK_VERSION / 100);
    void *handle = dlopen(name, RTLD_NOW);
    if (!handle)
        error_set(err, "PAC files need Duktape (on Debian: libduktape%ld): %s", DUK_VERSION / 100,
                  dlerror());
    return handle;
}
#endif

static bool find(void *handle, const char *name, void *function, struct error *err)
{
    void *symbol = dlsym(handle, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol || fail(err, "the Duktape library lacks %s", name);
}

bool duktape_load(struct duktape *engine, struct error *err)
{
    void *handle = open_library(err);
    return handle && find(handle, "duk_create_heap", &engine->create_heap, err) &&
           find(handle, "duk_compile_raw", &engine->compile_raw, err) &&
           find(handle, "duk_pcall", &engine->pcall, err) &&
           find(handle, "duk_push_string", &engine->push_string, err) &&
           find(handle, "duk_push_c_function", &engine->push_c_function, err) &&
           find(handle, "duk_safe_to_lstring", &engine->safe_to_lstring, err);
}
