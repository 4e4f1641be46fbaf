# Makes the current folder a library. Its headers are found as "folder/name.h" only by targets
# that link it, so a dependency that runs the wrong way does not compile.
function(sandy_library name)
    cmake_parse_arguments(library "" "" "SOURCES;USES" ${ARGN})
    set(headers ${PROJECT_BINARY_DIR}/include/${name})
    file(MAKE_DIRECTORY ${headers})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
    add_library(${name} STATIC ${library_SOURCES})
    target_include_directories(${name} PUBLIC ${headers})
    target_link_libraries(${name} PUBLIC ${library_USES} PRIVATE warnings)
endfunction()
