sandy_library(proxy
    SOURCES
        connection.c door/direct.c door/http.c door/socks.c ending.c gate/gate.c gate/log.c
        host_socket.c listener.c proxy.c gate/questions.c gate/refusal.c door/socks_message.c door/token.c
        dial/dial.c dial/interfaces.c dial/negotiate.c dial/parent.c dial/race.c dial/resolver.c
        dns/message.c dns/names.c dns/server.c
        h2/relay.c h2/session.c h2/streams.c
        http/exchange.c http/fields.c http/filter.c http/direction.c http/message.c http/response.c
        http/rewrite.c http/route.c
        inspect/handshakes.c inspect/mask.c inspect/secrets.c
        io/flow.c io/platform.c io/stream.c io/task.c io/timer.c io/tls.c io/watch.c
        tunnel/client_hello.c tunnel/h2_watch.c tunnel/opening.c tunnel/screen.c tunnel/tunnel.c
    USES audit base ca conf llhttp PkgConfig::nghttp2 PkgConfig::uv ${CMAKE_DL_LIBS})

# Only the header: the library is loaded if a parent proxy ever asks for Negotiate.
# Not gssapi_INCLUDE_DIRS, which CMake forgets on its second run if they came as -isystem.
set_source_files_properties(dial/negotiate.c PROPERTIES COMPILE_OPTIONS "${gssapi_CFLAGS}")
