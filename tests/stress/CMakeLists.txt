# Tools of test_faults.py and test_soak.py. They are not under test, so they get no sanitizer.
add_library(fail_allocation MODULE fail_allocation.c)
add_library(fail_call MODULE fail_call.c)
add_executable(self_check self_check.c)
target_link_libraries(fail_allocation PRIVATE ${CMAKE_DL_LIBS})
foreach(name fail_allocation fail_call self_check)
    target_link_libraries(${name} PRIVATE warnings)
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    set_target_properties(${name} PROPERTIES PREFIX ""
        RUNTIME_OUTPUT_DIRECTORY ../bin LIBRARY_OUTPUT_DIRECTORY ../bin)
endforeach()

set(traffic_sources doors.go flood.go main.go mix.go servers.go transfer.go)
list(TRANSFORM traffic_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/traffic/)
set(traffic_program ${PROJECT_BINARY_DIR}/tests/bin/traffic)
add_custom_command(OUTPUT ${traffic_program}
    COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=0 GOCACHE=${SANDY_GO_CACHE}
        ${GO} build -o ${traffic_program} ${traffic_sources}
    DEPENDS ${traffic_sources})
add_custom_target(traffic_program ALL DEPENDS ${traffic_program})
