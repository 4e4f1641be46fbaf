sandy_library(ca
    SOURCES authority.c bundle.c ca_source.c certificate.c errors.c ca_trust.c java_store.c
        kept_stores.c nss_anchor.c origin_sessions.c run_ca.c stores.c stores_image.c
        ${system}/nss_store.c
    USES base conf OpenSSL::SSL PkgConfig::zlib ${CMAKE_DL_LIBS})

if(NOT APPLE)
    # Only the headers: the library is loaded where it is installed, as it is wherever Chromium is.
    pkg_check_modules(nss REQUIRED nss)
    target_include_directories(ca SYSTEM PRIVATE ${nss_INCLUDE_DIRS})
endif()
