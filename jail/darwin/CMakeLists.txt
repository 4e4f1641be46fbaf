# Without tools.c, so that the tests can run it on Linux with stand-ins for the tools of macOS.
add_library(darwin_backend OBJECT EXCLUDE_FROM_ALL
    no_calls.c control_transport.c denials.c jail.c job.c outside.c scratch.c workload.c ../../proxy/darwin/platform.c
    ../../proxy/darwin/poller.c)
target_link_libraries(darwin_backend PUBLIC jail PRIVATE warnings)
if(APPLE)
    target_sources(darwin_backend PRIVATE tools.c)
endif()
