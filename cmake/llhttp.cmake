# Defines the target llhttp, from the system's library or else from sources.
# Older versions accept malformed requests that can smuggle one past the proxy's rules.
set(oldest_llhttp 9.2.1)
set(SANDY_LLHTTP ${PROJECT_SOURCE_DIR}/build/llhttp CACHE PATH
    "A release of llhttp, with include/ and src/, to use if the system's is missing or too old")

function(read_llhttp_version header result)
    file(STRINGS ${header} parts REGEX "^#define LLHTTP_VERSION_(MAJOR|MINOR|PATCH) ")
    list(TRANSFORM parts REPLACE ".* " "")
    list(JOIN parts . version)
    set(${result} "${version}" PARENT_SCOPE)
endfunction()

# Not from the cache, which would hide that the library has been replaced.
unset(system_llhttp_FOUND CACHE)
pkg_check_modules(system_llhttp QUIET IMPORTED_TARGET libllhttp)
if(EXISTS ${SANDY_LLHTTP}/include/llhttp.h)
    read_llhttp_version(${SANDY_LLHTTP}/include/llhttp.h llhttp_sources_version)
endif()

if(system_llhttp_FOUND AND system_llhttp_VERSION VERSION_GREATER_EQUAL oldest_llhttp)
    if(SANDY_STATIC)
        sandy_use_archives(system_llhttp)
    endif()
    add_library(llhttp INTERFACE)
    target_link_libraries(llhttp INTERFACE PkgConfig::system_llhttp)
elseif("${llhttp_sources_version}" VERSION_GREATER_EQUAL oldest_llhttp)
    add_library(llhttp STATIC ${SANDY_LLHTTP}/src/llhttp.c ${SANDY_LLHTTP}/src/api.c ${SANDY_LLHTTP}/src/http.c)
    target_include_directories(llhttp SYSTEM PUBLIC ${SANDY_LLHTTP}/include)
else()
    if(NOT system_llhttp_FOUND)
        set(system_llhttp_VERSION none)
    endif()
    if(NOT llhttp_sources_version)
        set(llhttp_sources_version none)
    endif()
    message(FATAL_ERROR "llhttp ${oldest_llhttp} or later is needed, because older ones allow request smuggling.\n"
        "  The system's library: ${system_llhttp_VERSION}\n"
        "  The sources in ${SANDY_LLHTTP}: ${llhttp_sources_version}\n"
        "Run scripts/dependencies to get it, or name a release of llhttp with -DSANDY_LLHTTP=DIR.")
endif()
