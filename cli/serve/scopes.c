#include "cli/serve/scopes.h"

#include "cli/serve/params.h"
#include "conf/narrowing.h"
#include "conf/values.h"

enum {
    MOST_SCOPES = 4096,
    MOST_BYTES = 16 << 20,
    MOST_DEPTH = 15,
};

static struct span key_of(const uint64_t *number)
{
    return (struct span){(const char *)number, sizeof *number};
}

static json_t *find(const struct scopes *scopes, struct request *request)
{
    uint64_t number = params_count(request, "scope", 0);
    json_t *narrowings = map_get(&scopes->by_number, key_of(&number));
    if (!narrowings)
        (void)request_fail(request, FAULT_PARAMS, "there is no scope %llu",
                           (unsigned long long)number);
    return narrowings;
}

/* An empty list narrows only if it is one of what is allowed. */
static bool narrows(const char *key, json_t *value)
{
    return value_lists(PARAMS_NARROWING, key) &&
           (json_is_true(value) || json_array_size(value) ||
            (json_is_array(value) && value_lists("allow,allow_command,write", key)));
}

static bool add_own(struct request *request, const char *lack, json_t *narrowings)
{
    json_auto_t *own = json_object();
    const char *key;
    json_t *value;
    json_object_foreach(request->params, key, value)
    {
        if (!narrows(key, value))
            continue;
        if (lack)
            return request_fail(request, FAULT_UNAVAILABLE, "%s is not available for one call %s",
                                key, lack);
        if (json_object_set(own, key, value) < 0)
            return request_fail_memory(request);
    }
    if (!json_object_size(own))
        return true;
    AUTO_NARROWING struct narrowing checked = {0};
    if (!narrowing_read(&checked, own, &request->err)) {
        request->fault = FAULT_PARAMS;
        return false;
    }
    return json_array_append(narrowings, own) == 0 || request_fail_memory(request);
}

json_t *scopes_narrowings_for(const struct scopes *scopes, struct request *request,
                              const char *lack)
{
    bool has_scope = params_get(request, "scope");
    json_t *inherited = has_scope ? find(scopes, request) : NULL;
    if (has_scope && !inherited)
        return NULL;
    json_auto_t *narrowings = inherited ? json_copy(inherited) : json_array();
    return (narrowings || request_fail_memory(request)) && add_own(request, lack, narrowings)
               ? json_incref(narrowings)
               : NULL;
}

static size_t size_of(json_t *narrowings)
{
    return json_dumpb(narrowings, NULL, 0, JSON_COMPACT);
}

static bool check_room(const struct scopes *scopes, struct request *request, json_t *narrowings)
{
    if (json_array_size(narrowings) > MOST_DEPTH)
        return request_fail(request, FAULT_LIMIT, "scopes may be at most %d deep", MOST_DEPTH);
    return (scopes->by_number.count < MOST_SCOPES &&
            scopes->bytes + size_of(narrowings) <= MOST_BYTES) ||
           request_fail(request, FAULT_LIMIT,
                        "there may be at most %d scopes, of %d MiB in all; release some",
                        MOST_SCOPES, MOST_BYTES >> 20);
}

uint64_t scopes_add(struct scopes *scopes, struct request *request, json_t *narrowings)
{
    uint64_t number = scopes->last_number + 1;
    if (!check_room(scopes, request, narrowings) ||
        !(map_add(&scopes->by_number, key_of(&number), narrowings) || request_fail_memory(request)))
        return 0;
    scopes->bytes += size_of(json_incref(narrowings));
    return scopes->last_number = number;
}

static void release(void *narrowings)
{
    json_decref(narrowings);
}

bool scopes_remove(struct scopes *scopes, struct request *request)
{
    uint64_t number = params_count(request, "scope", 0);
    json_t *narrowings = find(scopes, request);
    if (!narrowings)
        return false;
    scopes->bytes -= size_of(narrowings);
    map_remove(&scopes->by_number, key_of(&number));
    release(narrowings);
    return true;
}

void scopes_clear(struct scopes *scopes)
{
    map_clear(&scopes->by_number, release);
}
