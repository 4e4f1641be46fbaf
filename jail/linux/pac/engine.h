/*
 * Duktape, the JavaScript engine for PAC scripts. It is loaded and not linked, because every launch
 * would pay for it and for libm. The single-file build carries its own copy.
 */
#pragma once

#include "base/error.h"

#include <duktape.h>

struct duktape {
    __typeof__(duk_create_heap) *create_heap;
    __typeof__(duk_compile_raw) *compile_raw;
    __typeof__(duk_pcall) *pcall;
    __typeof__(duk_push_string) *push_string;
    __typeof__(duk_push_c_function) *push_c_function;
    __typeof__(duk_safe_to_lstring) *safe_to_lstring;
};

MUST_USE bool duktape_load(struct duktape *engine, struct error *err);
