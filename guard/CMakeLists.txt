sandy_library(guard
    SOURCES client.c process.c protocol.c requests.c
    USES audit base ca conf files jail)
