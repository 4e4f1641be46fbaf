sandy_library(ca
    SOURCES authority.c bundle.c certificate.c errors.c java_store.c nss_store.c trust.c
    USES base OpenSSL::SSL ${CMAKE_DL_LIBS})
