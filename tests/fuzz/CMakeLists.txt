option(SANDY_FUZZ "Build the libFuzzer programs, which needs clang; see scripts/fuzz" OFF)

set(targets call client_hello commands config devcontainer dns git_config git_index git_pack h2
    h2_relay http log pac page redact rules serve socks)
list(TRANSFORM targets APPEND .c OUTPUT_VARIABLE sources)
# Of the Linux back end, the targets need only these files. The proxy calls the last ones, so they
# go into each program whole.
add_library(fuzz_targets STATIC ${sources} h2_frames.c model.c strict_http.c support.c
    ../../jail/linux/init/call_request.c)
target_sources(fuzz_targets INTERFACE ../../proxy/linux/platform.c ../../proxy/linux/poller.c)
target_link_libraries(fuzz_targets PUBLIC cli review warnings)

add_executable(replay replay.c abort.c)
target_link_libraries(replay PRIVATE fuzz_targets)
foreach(name ${targets})
    add_test(NAME corpus_${name} COMMAND replay ${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    if(SANDY_FUZZ)
        add_executable(fuzz_${name} libfuzzer.c abort.c)
        target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE fuzz_targets)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endif()
endforeach()

add_executable(test_properties ../unit/test_properties.c)
target_link_libraries(test_properties PRIVATE fuzz_targets PkgConfig::cmocka)
target_include_directories(test_properties PRIVATE ..)
add_test(NAME properties COMMAND test_properties)
