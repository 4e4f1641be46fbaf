sandy_library(cli
    SOURCES apply.c arguments.c diff.c discard.c proxy.c review.c run.c
    USES supervisor)

add_executable(sandy-net main.c)
target_compile_definitions(sandy-net PRIVATE SANDY_VERSION="${PROJECT_VERSION}")
target_link_libraries(sandy-net PRIVATE cli warnings)
set_target_properties(sandy-net PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
