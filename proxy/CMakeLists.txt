sandy_library(proxy
    SOURCES
        connection.c door_proxy.c door_socks.c ending.c gate.c listener.c proxy.c refusal.c socks.c
        dial/dial.c dial/interfaces.c dial/race.c dial/resolver.c
        http/exchange.c http/message.c http/rewrite.c http/route.c
        io/flow.c io/stream.c io/timer.c io/watch.c
        tunnel/client_hello.c tunnel/h2_watch.c tunnel/opening.c tunnel/screen.c tunnel/tunnel.c
        linux/platform.c
    USES audit base conf llhttp PkgConfig::nghttp2 PkgConfig::uv)
