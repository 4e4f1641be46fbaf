#include "proxy/dial/gssapi.h"
#include "proxy/dial/ticket_cache.h"

#include <dlfcn.h>
#include <gssapi/gssapi.h>
#include <string.h>

struct library {
    __typeof__(gss_import_name) *import_name;
    __typeof__(gss_init_sec_context) *init_sec_context;
    __typeof__(gss_display_status) *display_status;
    __typeof__(gss_release_buffer) *release_buffer;
    __typeof__(gss_release_name) *release_name;
    __typeof__(gss_delete_sec_context) *delete_sec_context;
    OM_uint32 (*ccache_name)(OM_uint32 *minor, const char *name, const char **old_name);
    __typeof__(gss_release_cred) *release_cred;
    OM_uint32 (*acquire_cred_with_password)(OM_uint32 *minor, gss_name_t user,
                                            gss_buffer_t password, OM_uint32 seconds,
                                            gss_OID_set mechanisms, gss_cred_usage_t usage,
                                            gss_cred_id_t *credential, gss_OID_set *granted,
                                            OM_uint32 *granted_seconds);
};

static bool find(void *handle, const char *name, void *function)
{
    void *symbol = dlsym(handle, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* Few need it, so it is neither a dependency nor a cost at start-up. It stays loaded. */
static bool load(struct library *gss, struct error *err)
{
    /* MIT's, Heimdal's, and that of macOS. */
    static const char *const names[] = {"libgssapi_krb5.so.2", "libgssapi.so.3",
                                        "/System/Library/Frameworks/GSS.framework/GSS"};
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT_OF(names); i++)
        handle = dlopen(names[i], RTLD_NOW);
    if (handle && find(handle, "gss_import_name", &gss->import_name) &&
        find(handle, "gss_init_sec_context", &gss->init_sec_context) &&
        find(handle, "gss_display_status", &gss->display_status) &&
        find(handle, "gss_release_buffer", &gss->release_buffer) &&
        find(handle, "gss_release_name", &gss->release_name) &&
        find(handle, "gss_delete_sec_context", &gss->delete_sec_context) &&
        find(handle, "gss_release_cred", &gss->release_cred) &&
        find(handle, "gss_acquire_cred_with_password", &gss->acquire_cred_with_password) &&
        find(handle, "gss_krb5_ccache_name", &gss->ccache_name))
        return true;
    return fail(err, "no GSSAPI library is installed (on Debian: libgssapi-krb5-2)");
}

static void explain(const struct library *gss, OM_uint32 major, OM_uint32 minor,
                    struct gssapi_request *request)
{
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    OM_uint32 ignored;
    gss->display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                        GSS_C_NO_OID, &(OM_uint32){0}, &text);
    error_set(&request->error, "%.*s; %s", (int)text.length,
              text.value ? (const char *)text.value : "",
              request->uses_password ? "is the package gss-ntlmssp installed?"
                                     : "does `klist` show a ticket?");
    gss->release_buffer(&ignored, &text);
}

static void choose_tickets(const struct library *gss)
{
    OM_uint32 ignored;
    const char *name = NULL;
    char copy[TICKET_CACHE_NAME_SIZE];
    gss->ccache_name(&ignored, NULL,
                     NULL); /* back to the user's own, whose name the next call gives */
    if (!GSS_ERROR(gss->ccache_name(&ignored, NULL, &name)) && name &&
        ticket_cache_find_copy(name, copy))
        gss->ccache_name(&ignored, copy, NULL);
}

/* By value, since the library's own variables would each need a look-up. */
static gss_OID_desc user_name = {10, (uint8_t[]){0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 1, 1}};
static gss_OID_desc host_based = {10, (uint8_t[]){0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 1, 4}};
static gss_OID_desc spnego = {6, (uint8_t[]){0x2b, 6, 1, 5, 5, 2}};
static gss_OID_desc ntlm = {10, (uint8_t[]){0x2b, 6, 1, 4, 1, 0x82, 0x37, 2, 2, 10}};

static OM_uint32 take_password(const struct library *gss, struct parent *parent,
                               gss_cred_id_t *credential, OM_uint32 *minor)
{
    gss_name_t user = GSS_C_NO_NAME;
    OM_uint32 major = gss->import_name(
        minor, &(gss_buffer_desc){strlen(parent->user), parent->user}, &user_name, &user);
    if (!GSS_ERROR(major))
        major = gss->acquire_cred_with_password(
            minor, user, &(gss_buffer_desc){strlen(parent->password), parent->password},
            GSS_C_INDEFINITE, &(gss_OID_set_desc){1, &ntlm}, GSS_C_INITIATE, credential, NULL,
            NULL);
    gss->release_name(&(OM_uint32){0}, &user);
    return major;
}

/*
 * NTLM's first token is the same each time. So to answer a challenge it is made again, and no
 * context has to outlive a task that may be abandoned.
 */
static OM_uint32 make_token(const struct library *gss, struct gssapi_request *request,
                            gss_cred_id_t credential, gss_buffer_t token, OM_uint32 *minor)
{
    char service[sizeof "HTTP@" + HOST_NAME_SIZE];
    text_format(service, sizeof service, "HTTP@%s", request->parent.endpoint.host.name);
    gss_name_t name = GSS_C_NO_NAME;
    gss_ctx_id_t context = GSS_C_NO_CONTEXT;
    gss_buffer_desc challenge = {request->challenge_length, request->challenge};
    OM_uint32 ignored;
    OM_uint32 major =
        gss->import_name(minor, &(gss_buffer_desc){strlen(service), service}, &host_based, &name);
    for (int round = 0; !GSS_ERROR(major) && round <= (challenge.length > 0); round++) {
        gss->release_buffer(&ignored, token);
        major = gss->init_sec_context(
            minor, credential, &context, name, request->uses_password ? &ntlm : &spnego, 0, 0,
            GSS_C_NO_CHANNEL_BINDINGS, round ? &challenge : GSS_C_NO_BUFFER, NULL, token, NULL,
            NULL);
    }
    gss->delete_sec_context(&ignored, &context, GSS_C_NO_BUFFER);
    gss->release_name(&ignored, &name);
    return major;
}

void gssapi_make_token(void *data)
{
    struct gssapi_request *request = data;
    struct library gss;
    if (!load(&gss, &request->error))
        return;
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor = 0;
    OM_uint32 major = GSS_S_COMPLETE;
    if (request->uses_password)
        major = take_password(&gss, &request->parent, &credential, &minor);
    else
        choose_tickets(&gss);
    if (!GSS_ERROR(major))
        major = make_token(&gss, request, credential, &token, &minor);
    if (GSS_ERROR(major)) {
        explain(&gss, major, minor, request);
    } else if (!token.length || token.length > sizeof request->token) {
        error_set(&request->error, "the token has an impossible size");
    } else {
        memcpy(request->token, token.value, token.length);
        request->token_length = token.length;
    }
    gss.release_buffer(&minor, &token);
    gss.release_cred(&minor, &credential);
}
