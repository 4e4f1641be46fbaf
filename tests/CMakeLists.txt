pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

foreach(name base rules policy event http tunnel)
    add_executable(test_${name} unit/test_${name}.c)
    target_link_libraries(test_${name} PRIVATE supervisor PkgConfig::cmocka warnings)
    add_test(NAME ${name} COMMAND test_${name})
endforeach()

# Programs for the end-to-end tests. They are not under test, so they get no sanitizer.
foreach(name probe without)
    add_executable(${name} tools/${name}.c)
    target_link_libraries(${name} PRIVATE PkgConfig::seccomp warnings)
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
endforeach()
