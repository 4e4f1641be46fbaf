# The default build is optimised and hardened.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()

add_compile_options(-fstack-protector-strong)
if(NOT APPLE)
    add_compile_definitions(_GNU_SOURCE)
    add_compile_options(-fstack-clash-protection)
    add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack,--as-needed)
endif()

if(SANDY_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -O1 -fno-omit-frame-pointer)
    add_link_options(${sanitizers})
    add_library(sanitizer_options INTERFACE)
    target_sources(sanitizer_options INTERFACE
        $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${CMAKE_CURRENT_LIST_DIR}/sanitizer_options.c>)
    link_libraries(sanitizer_options)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
    # The small helpers of base/ are called from everywhere, and pay only when inlined.
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    # With plain code beside it, the many test programs link without compiling all again.
    if(SANDY_TESTS AND CMAKE_C_COMPILER_ID STREQUAL GNU)
        add_compile_options(-ffat-lto-objects)
        set(tests_can_skip_lto ON)
    endif()
endif()

# For this project's own sources, which llhttp's are not.
add_library(warnings INTERFACE)
target_compile_options(warnings INTERFACE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
    -Werror=implicit-function-declaration $<$<BOOL:${SANDY_WERROR}>:-Werror>)
