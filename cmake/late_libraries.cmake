# Loading OpenSSL, nghttp2 and libidn2 takes a fifth of a launch, and most runs call none of them.
# So the program gets stubs that load each on its first call. Linking them statically would be as
# fast, but would miss the system's security updates. Only SHA-256, which every run needs, is.
find_file(CRYPTO_ARCHIVE libcrypto.a PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib)
include(CMakeDependentOption)
cmake_dependent_option(SANDY_LATE_LIBRARIES "Load large libraries on their first use" ON
    "system STREQUAL linux;CRYPTO_ARCHIVE;CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64" OFF)

function(sandy_load_late program)
    set(stubs "#include \"supervisor/lazy_library.inc\"\n")
    foreach(path ${ARGN})
        execute_process(COMMAND ${CMAKE_OBJDUMP} -pT ${path} OUTPUT_VARIABLE table)
        # Elsewhere, the loader would not find it by its name.
        if(NOT path MATCHES "^/(usr/)?lib" OR NOT table MATCHES "SONAME +([^\n]+)")
            return()
        endif()
        string(APPEND stubs "LIBRARY ${CMAKE_MATCH_1}\n")
        string(REGEX MATCHALL "DF \\.text[^\n]+" functions "${table}")
        list(TRANSFORM functions REPLACE ".* " "STUB ")
        list(FILTER functions EXCLUDE REGEX " (SHA256_.*|OPENSSL_cleanse)$")
        list(REMOVE_DUPLICATES functions)
        list(JOIN functions "\n" functions)
        string(APPEND stubs "${functions}\n")
    endforeach()
    file(CONFIGURE OUTPUT stubs.S CONTENT "${stubs}")
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stubs.S ${PROJECT_SOURCE_DIR}/supervisor/lazy_library.c)
    target_link_libraries(${program} PRIVATE ${CRYPTO_ARCHIVE})
    target_link_options(${program} PRIVATE -Wl,--gc-sections,-u,SHA256_Init,-u,late_resolve)
endfunction()
