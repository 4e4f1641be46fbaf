cmake_minimum_required(VERSION 3.18)
project(sandy-net VERSION 0.2.0 LANGUAGES C)

option(SANDY_WERROR "Treat warnings as errors" OFF)
option(SANDY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SANDY_STATIC "Link in every library but glibc" OFF)
option(SANDY_TESTS "Build the tests" OFF)

# Names the folders that hold what differs between systems.
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)

include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

foreach(folder base conf ca audit proxy files jail guard supervisor review environment cli packaging)
    add_subdirectory(${folder})
endforeach()

if(SANDY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
