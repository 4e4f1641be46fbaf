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

# Gives a library each file as an array of bytes: folder/name.ext becomes name_ext in "name_ext.h".
function(sandy_embed library)
    foreach(path ${ARGN})
        get_filename_component(name ${path} NAME)
        string(MAKE_C_IDENTIFIER ${name} name)
        file(READ ${path} bytes HEX)
        string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
        file(CONFIGURE OUTPUT ${name}.h CONTENT "static const unsigned char ${name}[] = {${bytes}};\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    endforeach()
    target_include_directories(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Joins JavaScript modules into one script in the build folder, which needs no bundler as long as
# each import is one line, renames nothing, and no two modules declare the same name.
function(sandy_join_modules output folder)
    set(script "")
    foreach(name ${ARGN})
        file(READ ${folder}/${name}.js module)
        string(REGEX REPLACE "\nimport [^\n]*" "" module "${module}")
        string(REPLACE "\nexport " "\n" module "${module}")
        string(APPEND script "${module}")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name}.js)
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@script@" @ONLY)
endfunction()
