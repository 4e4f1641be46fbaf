#include "cli/serve/file_methods.h"

#include "cli/serve/encoding.h"
#include "cli/serve/params.h"
#include "jail/builtins/builtins.h"

#include <string.h>
#include <sys/stat.h>

enum {
    DEFAULT_TIMEOUT_MS = 60000,
    MOST_ENTRIES = 100000,
    NUMBER_SIZE = 24,
};

static void refuse(struct server *server, const struct served_call *served, json_t *result,
                   struct span name, struct span reason)
{
    AUTO_FREE char *message =
        text_new("%s: %.*s", served->subject, (int)SMALLER(reason.length, 1024), reason.data);
    writer_refuse(&server->writer, served->id, FAULT_FILE, message ? message : served->subject,
                  json_pack("{s:o,s:O*}", "errno", encoding_to_text(name), "denials",
                            json_object_get(result, "denials")));
}

static void refuse_as_too_large(struct server *server, const struct served_call *served)
{
    struct error err;
    if (served->outputs[SERVED_CALL_STDOUT].total <= SERVED_CALL_MOST_KEPT_BYTES)
        error_set(&err, "%.800s: the pending requests hold too much output; send fewer at once",
                  served->subject);
    else
        error_set(&err, "%.800s: there is more than %d MiB; read_file takes an offset and a length",
                  served->subject, SERVED_CALL_MOST_KEPT_BYTES >> 20);
    writer_refuse(&server->writer, served->id, FAULT_LIMIT, err.text, NULL);
}

/* Refuses the request unless the command has done all of its work. */
static bool has_succeeded(struct server *server, const struct served_call *served, json_t *result)
{
    const struct call_report *end = &served->call.end;
    struct span said = buffer_span(&served->outputs[SERVED_CALL_STDERR].kept);
    struct span name;
    if (!end->status && !served_call_is_truncated(served))
        return true;
    if (!end->status) {
        refuse_as_too_large(server, served);
    } else if (end->timed_out) {
        refuse(server, served, result, span_of("ETIMEDOUT"), span_of("it took too long"));
    } else if (end->status == EXIT_FAILURE && span_next_word(&said, " ", &name)) {
        refuse(server, served, result, name, span_trim(said));
    } else {
        refuse(server, served, result, span_of("EIO"),
               span_of(*end->error ? end->error : "the process that was to do it was killed"));
    }
    return false;
}

static void conclude_read(struct server *server, struct served_call *served, json_t *result)
{
    struct span content = buffer_span(&served->outputs[SERVED_CALL_STDOUT].kept);
    if (has_succeeded(server, served, result))
        writer_answer(&server->writer, served->id,
                      json_pack("{s:o}", "data", encoding_to_json(content, served->is_base64)));
}

static void conclude_write(struct server *server, struct served_call *served, json_t *result)
{
    if (has_succeeded(server, served, result))
        writer_answer(&server->writer, served->id, json_object());
}

/* Points into the listing, where each text ends in NUL. */
struct entry {
    const char *numbers, *name, *target;
};

static bool take_text(struct span *rest, const char **text)
{
    const char *end = memchr(rest->data, '\0', rest->length);
    *text = rest->data;
    if (end)
        *rest = span_from(*rest, (size_t)(end - rest->data) + 1);
    return end;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static json_t *describe_entry(const struct entry *entry)
{
    char *rest;
    mode_t mode = (mode_t)strtoul(entry->numbers, &rest, 10);
    json_int_t size = strtoll(rest, &rest, 10);
    json_int_t modified = strtoll(rest, NULL, 10);
    json_t *name = encoding_to_text(span_of(entry->name));
    bool is_utf8 = json_string_length(name) == strlen(entry->name);
    return json_pack("{s:o,s:o*,s:s,s:I,s:i,s:I,s:o*}", "name", name, "name_base64",
                     is_utf8 ? NULL : encoding_to_json(span_of(entry->name), true), "type",
                     S_ISREG(mode)   ? "file"
                     : S_ISDIR(mode) ? "directory"
                     : S_ISLNK(mode) ? "symlink"
                                     : "other",
                     "size", size, "mode", (int)(mode & ALLPERMS), "mtime", modified, "target",
                     *entry->target ? encoding_to_text(span_of(entry->target)) : NULL);
}

static json_t *describe_entries(struct entry *entries, size_t count)
{
    json_auto_t *list = json_array();
    if (count)
        qsort(entries, count, sizeof *entries, compare_names);
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, describe_entry(&entries[i])) < 0)
            return NULL;
    return json_pack("{s:O}", "entries", list);
}

static void conclude_list(struct server *server, struct served_call *served, json_t *result)
{
    if (!has_succeeded(server, served, result))
        return;
    AUTO_FREE struct entry *entries = NULL;
    size_t count = 0;
    struct span rest = buffer_span(&served->outputs[SERVED_CALL_STDOUT].kept);
    for (struct entry entry; take_text(&rest, &entry.numbers) && take_text(&rest, &entry.name) &&
                             take_text(&rest, &entry.target);) {
        struct entry *grown =
            count < MOST_ENTRIES ? array_grow(entries, count, sizeof *entries) : NULL;
        if (!grown) {
            writer_refuse(&server->writer, served->id, FAULT_LIMIT,
                          "list_dir takes a directory of at most 100000 entries", NULL);
            return;
        }
        entries = grown;
        entries[count++] = entry;
    }
    writer_answer(&server->writer, served->id, describe_entries(entries, count));
}

static bool read_path(struct request *request, const char *fallback, char path[PATH_MAX])
{
    AUTO_BUFFER struct buffer bytes = {.limit = READER_MOST_BYTES};
    bool is_encoded = params_get(request, "path_base64");
    bool is_plain = params_get(request, "path");
    if (is_encoded && is_plain)
        return request_fail(request, FAULT_PARAMS, "give either path or path_base64");
    if (!is_encoded && !is_plain && !fallback)
        return request_fail(request, FAULT_PARAMS, "%s needs the parameter path", request->method);
    if (!encoding_read_param(request, is_encoded ? "path_base64" : "path", is_encoded, &bytes))
        return false;
    struct span given = is_encoded || is_plain ? buffer_span(&bytes) : span_of(fallback);
    return (given.length && !memchr(given.data, '\0', given.length) &&
            text_format(path, PATH_MAX, "%.*s", (int)given.length, given.data)) ||
           request_fail(request, FAULT_PARAMS, "a path has 1 to %d bytes, and no NUL",
                        PATH_MAX - 1);
}

struct file_order {
    const char *verb;
    const char *words[6]; /* the path is the second */
    struct buffer *input; /* taken over; or NULL */
    void (*conclude)(struct server *server, struct served_call *served, json_t *result);
};

static bool start(struct server *server, struct request *request, const struct file_order *file)
{
    AUTO_STRINGS struct strings command = {0};
    struct served_call *served = served_call_new();
    if (!served || !strings_add_all(&command, file->words) ||
        !(served->subject = text_new("cannot %s %s", file->verb, file->words[1]))) {
        served_call_free(served);
        return request_fail_memory(request);
    }
    served->most_output = SERVED_CALL_MOST_KEPT_BYTES;
    served->is_base64 = params_use_base64(request);
    served->conclude = file->conclude;
    if (file->input) {
        served->input.unsent = *file->input;
        *file->input = (struct buffer){0};
    }
    struct call_order order = {.command = command,
                               .timeout_ms = params_timeout_ms(request, DEFAULT_TIMEOUT_MS)};
    if (!server_start_call(server, request, served, order))
        return false;
    served_call_send_input(served, true);
    return true;
}

static const char *spell(char text[NUMBER_SIZE], uint64_t number)
{
    text_format(text, NUMBER_SIZE, "%llu", (unsigned long long)number);
    return text;
}

bool method_read_file(struct server *server, struct request *request)
{
    char path[PATH_MAX];
    char offset[NUMBER_SIZE];
    char length[NUMBER_SIZE];
    /* One more byte shows that the file is too large, without reading it all. */
    uint64_t most = SMALLER(params_count(request, "length", UINT64_MAX),
                            (uint64_t)SERVED_CALL_MOST_KEPT_BYTES + 1);
    struct file_order order = {"read",
                               {BUILTIN_READ_FILE, path,
                                spell(offset, params_count(request, "offset", 0)),
                                spell(length, most)},
                               .conclude = conclude_read};
    return read_path(request, NULL, path) && start(server, request, &order);
}

bool method_write_file(struct server *server, struct request *request)
{
    char path[PATH_MAX];
    char length[NUMBER_SIZE];
    char mode[NUMBER_SIZE];
    AUTO_BUFFER struct buffer data = {.limit = READER_MOST_BYTES};
    if (!read_path(request, NULL, path) ||
        !encoding_read_param(request, "data", params_use_base64(request), &data))
        return false;
    struct file_order order = {
        "write",
        {BUILTIN_WRITE_FILE, path, spell(length, buffer_length(&data)),
         params_flag(request, "append") ? "append" : "replace",
         params_get(request, "mode") ? spell(mode, params_count(request, "mode", 0)) : "-"},
        &data,
        conclude_write};
    return start(server, request, &order);
}

bool method_list_dir(struct server *server, struct request *request)
{
    char path[PATH_MAX];
    struct file_order order = {"list", {BUILTIN_LIST_DIR, path}, .conclude = conclude_list};
    return read_path(request, ".", path) && start(server, request, &order);
}
