# SANDY_STATIC: every library but glibc is linked in. glibc stays shared, because name lookup and
# Kerberos load the system's plug-ins.
if(NOT system STREQUAL linux OR SANDY_SANITIZE)
    message(FATAL_ERROR "SANDY_STATIC is for Linux, and cannot be combined with SANDY_SANITIZE")
endif()

# Points a target of pkg_check_modules at the archives of its library, and of all that it needs.
function(sandy_use_archives module)
    set(names ${${module}_STATIC_LIBRARIES})
    list(FILTER names EXCLUDE REGEX "^(c|dl|m|pthread|rt)$")
    list(TRANSFORM names REPLACE "^:lib(.*)\\.a$" "\\1")
    set(archives)
    foreach(name ${names})
        # Before 1.45, libuv's archive is libuv_a.a.
        find_library(${name}_ARCHIVE NAMES lib${name}.a lib${name}_a.a HINTS ${${module}_STATIC_LIBRARY_DIRS})
        if(NOT ${name}_ARCHIVE)
            message(FATAL_ERROR "SANDY_STATIC needs lib${name}.a, which is not installed. "
                "Install it, or use shared libraries with -DSANDY_STATIC=OFF.")
        endif()
        list(APPEND archives ${${name}_ARCHIVE})
    endforeach()
    set_target_properties(PkgConfig::${module} PROPERTIES
        INTERFACE_LINK_LIBRARIES "${archives};Threads::Threads;${CMAKE_DL_LIBS}")
endfunction()

add_link_options(-Wl,--gc-sections)

# OpenSSL's tables hold thousands of pointers, which the loader relocates at every launch. Packed,
# their list is far shorter to read. glibc understands it from 2.36.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,--fatal-warnings,-z,pack-relative-relocs)
check_c_source_compiles("#include <features.h>
    int main(void) { _Static_assert(__GLIBC_PREREQ(2, 36), \"\"); }" CAN_PACK_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(CAN_PACK_RELOCATIONS)
    add_link_options(-Wl,-z,pack-relative-relocs)
endif()
