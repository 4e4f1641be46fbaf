if(SANDY_SANITIZE)
    add_executable(stale_stack stale_stack.c)
    add_test(NAME use_after_return COMMAND stale_stack)
    # With options in the variable, as the end-to-end tests have, which must not undo the default.
    set_tests_properties(use_after_return PROPERTIES
        PASS_REGULAR_EXPRESSION stack-use-after-return ENVIRONMENT ASAN_OPTIONS=symbolize=0)
else()
    add_test(NAME build_rules
        COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(build_rules PROPERTIES ENVIRONMENT SANDY_BUILD=${PROJECT_BINARY_DIR})
endif()
