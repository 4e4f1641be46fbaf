sandy_library(supervisor
    SOURCES
        environment.c examination.c exec.c host_socket.c introduction.c last_resort.c plan.c
        ports.c run.c service.c standalone.c unconfined.c view.c
        control/live.c control/server.c control/socket.c
        darwin/profile.c
        files/aside.c files/backstop.c files/baseline.c files/changes.c files/expand.c
        files/file_plan.c files/git_config.c files/git_layout.c files/guard.c files/layer.c
        files/level.c files/protection.c files/seatbelt_level.c files/sockets.c files/sweep.c files/system_files.c
        files/trust_files.c files/violations.c
        inspect/ca_source.c inspect/inspection.c inspect/secret_source.c inspect/stores.c
    USES audit base ca conf proxy)
sandy_embed(supervisor darwin/baseline.sb)

# A program links one back end. The one for macOS lacks darwin/tools.c, so that the tests can
# rehearse it on Linux with stand-ins.
add_library(darwin_backend OBJECT EXCLUDE_FROM_ALL
    darwin/denials.c darwin/jail.c darwin/job.c darwin/scratch.c darwin/transport.c
    darwin/workload.c ../proxy/darwin/platform.c)
target_link_libraries(darwin_backend PUBLIC supervisor PRIVATE warnings)
if(APPLE)
    target_sources(darwin_backend PRIVATE darwin/tools.c)
    return()
endif()

add_executable(filter_compiler linux/filter_compiler.c)
target_link_libraries(filter_compiler PRIVATE PkgConfig::seccomp warnings)
target_include_directories(filter_compiler PRIVATE
    ${PROJECT_BINARY_DIR}/include/base ${PROJECT_BINARY_DIR}/include/supervisor)
add_custom_command(OUTPUT seccomp_filters.h
    COMMAND filter_compiler seccomp_filters.h DEPENDS filter_compiler)

add_library(linux_backend OBJECT
    linux/advice.c linux/capture.c linux/cgroup.c linux/channel.c linux/confine.c linux/covers.c
    linux/examine.c linux/guest.c linux/init.c linux/jail.c linux/job.c linux/keeper.c
    linux/landlock.c linux/mount_api.c linux/mounts.c linux/netlink.c linux/network.c
    linux/overlay.c linux/owners.c linux/pump.c linux/resources.c linux/standard_streams.c
    linux/system_mounts.c linux/transport.c linux/witness.c linux/workload.c
    ../proxy/linux/platform.c seccomp_filters.h)
target_link_libraries(linux_backend PUBLIC supervisor PkgConfig::mnl PRIVATE warnings)
target_include_directories(linux_backend PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
