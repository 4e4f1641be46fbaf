pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
if(tests_can_skip_lto)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
    add_link_options(-fno-lto)
endif()

foreach(name base rules policy chain event http tunnel dns guard files folder_cache git git_index requests redact commands arguments)
    add_executable(test_${name} unit/test_${name}.c)
    target_link_libraries(test_${name} PRIVATE review supervisor PkgConfig::cmocka warnings)
    add_test(NAME ${name} COMMAND test_${name})
endforeach()

# The macOS back end, with fakes for the tools of macOS. It confines nothing.
add_executable(sandy-net-fake-macos ../cli/main.c macos/fake_tools.c)
target_link_libraries(sandy-net-fake-macos PRIVATE cli darwin_backend warnings)
set_target_properties(sandy-net-fake-macos PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

add_executable(describe ../packaging/describe.c)
target_link_libraries(describe PRIVATE cli linux_backend warnings)
set_target_properties(describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

# Programs for the end-to-end tests. They are not under test, so they get no sanitizer.
pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares)
add_library(intruder MODULE tools/intruder.c)
add_executable(listener bench/listener.c)
add_executable(load bench/load.c)
add_executable(relay bench/relay.c)
add_executable(stat_folders bench/stat_folders.c)
foreach(name ares_lookup probe swap_name without)
    add_executable(${name} tools/${name}.c)
endforeach()
foreach(name ares_lookup intruder listener load probe relay stat_folders swap_name without)
    target_link_libraries(${name} PRIVATE PkgConfig::cares PkgConfig::seccomp warnings)
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin LIBRARY_OUTPUT_DIRECTORY bin)
endforeach()

add_executable(tls_load bench/tls_load.c)
target_link_libraries(tls_load PRIVATE OpenSSL::SSL OpenSSL::Crypto warnings)
set_target_properties(tls_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

# From the archives alone, so that it loads no library but libc.
if(NOT SANDY_SANITIZE)
    add_executable(launch_floor bench/launch_floor.c)
    add_dependencies(launch_floor init_code)
    target_include_directories(launch_floor PRIVATE $<TARGET_PROPERTY:init_code,INCLUDE_DIRECTORIES>)
    target_link_libraries(launch_floor PRIVATE warnings Threads::Threads
        $<TARGET_FILE:init_code> $<TARGET_FILE:jail> $<TARGET_FILE:files> $<TARGET_FILE:base>)
    set_target_properties(launch_floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
endif()

# The tests compile these for WASI. This is for the warnings, and for clang-tidy.
add_library(modules OBJECT tools/actor.c tools/wasix_fetch.c)
target_link_libraries(modules PRIVATE warnings)

find_program(GO go REQUIRED)
set(SANDY_GO_CACHE ${CMAKE_CURRENT_BINARY_DIR}/go-cache CACHE PATH "Go's cache, which builds can share")
add_custom_command(OUTPUT bin/static_client
    COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=0 GOCACHE=${SANDY_GO_CACHE}
        ${GO} build -o bin/static_client ${CMAKE_CURRENT_SOURCE_DIR}/tools/static_client.go
    DEPENDS tools/static_client.go)
add_custom_target(go_programs ALL DEPENDS bin/static_client)

add_subdirectory(build)
add_subdirectory(fuzz)
add_subdirectory(stress)
