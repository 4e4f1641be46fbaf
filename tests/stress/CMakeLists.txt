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
