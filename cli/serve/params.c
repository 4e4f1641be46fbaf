#include "cli/serve/params.h"

#include "conf/values.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#define OF_ANY_CALL "cwd,timeout,scope," PARAMS_NARROWING
#define OF_A_COMMAND "stdin,encoding,max_output,env,unset,tty,rows,columns," OF_ANY_CALL

enum {
    MOST_SECONDS = 1000000000,
    MOST_SIGNAL = 64,
};

static const struct signature {
    const char *method, *required, *optional;
} signatures[] = {
    {"exec", "command", OF_A_COMMAND},
    {"spawn", "command", OF_A_COMMAND},
    {"send", "process", "data,close"},
    {"signal", "process,signal", ""},
    {"resize", "process,rows,columns", ""},
    {"wait", "process", ""},
    {"cancel", "id", ""},
    {"delegate", "", "scope," PARAMS_NARROWING},
    {"release", "scope", ""},
    {"read_file", "", "path,path_base64,encoding,offset,length," OF_ANY_CALL},
    {"write_file", "data", "path,path_base64,encoding,append,mode," OF_ANY_CALL},
    {"list_dir", "", "path,path_base64," OF_ANY_CALL},
    {"allow", "rules", ""},
    {"deny", "rules", ""},
    {"answer", "host,answer", "id"},
    {"status", "", ""},
    {"diff", "", "paths"},
    {"apply", "", "paths,force"},
    {"discard", "", "paths"},
};

static bool is_data(json_t *value)
{
    return json_is_string(value);
}

static bool is_text(json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_flag(json_t *value)
{
    return json_is_boolean(value);
}

static bool is_between(json_t *value, json_int_t least, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

static bool is_count(json_t *value)
{
    return is_between(value, 0, INT64_MAX);
}

static bool is_terminal_size(json_t *value)
{
    return is_between(value, 1, UINT16_MAX);
}

static bool is_mode(json_t *value)
{
    return is_between(value, 0, 0777);
}

static bool is_seconds(json_t *value)
{
    return json_number_value(value) > 0 && json_number_value(value) <= (double)MOST_SECONDS;
}

static bool is_texts(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_text(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static bool is_command(json_t *value)
{
    return is_text(value) || (is_texts(value) && json_array_size(value));
}

static bool is_variable_name(const char *name)
{
    return *name && !strchr(name, '=');
}

static bool is_names(json_t *value)
{
    bool is_valid = is_texts(value);
    for (size_t i = 0; is_valid && i < json_array_size(value); i++)
        is_valid = is_variable_name(json_string_value(json_array_get(value, i)));
    return is_valid;
}

static bool is_variables(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_variable_name(json_object_iter_key(at)) || !is_text(json_object_iter_value(at)))
            return false;
    return json_is_object(value);
}

static bool is_one_of(json_t *value, const char *list)
{
    return is_text(value) && value_lists(list, json_string_value(value));
}

static bool is_encoding(json_t *value)
{
    return is_one_of(value, "utf-8,base64");
}

static bool is_answer(json_t *value)
{
    return is_one_of(value, "once,run,always,no");
}

static bool is_id(json_t *value)
{
    return json_is_number(value) || json_is_string(value);
}

/* 0 if it is none. */
static int signal_number(json_t *value)
{
    static const struct {
        const char *name;
        int number;
    } names[] = {{"HUP", SIGHUP},   {"INT", SIGINT},    {"QUIT", SIGQUIT}, {"ABRT", SIGABRT},
                 {"KILL", SIGKILL}, {"USR1", SIGUSR1},  {"USR2", SIGUSR2}, {"PIPE", SIGPIPE},
                 {"ALRM", SIGALRM}, {"TERM", SIGTERM},  {"CONT", SIGCONT}, {"STOP", SIGSTOP},
                 {"TSTP", SIGTSTP}, {"WINCH", SIGWINCH}};
    const char *name = is_text(value) ? json_string_value(value) : "";
    name += strncasecmp(name, "SIG", 3) ? 0 : 3;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcasecmp(name, names[i].name))
            return names[i].number;
    return is_between(value, 1, MOST_SIGNAL) ? (int)json_integer_value(value) : 0;
}

static bool is_signal(json_t *value)
{
    return signal_number(value);
}

static const struct type {
    const char *names;
    bool (*fits)(json_t *value);
    const char *description;
} types[] = {
    {"command", is_command, "a string, or an array of one or more strings, without NUL"},
    {"stdin,data", is_data, "a string"},
    {"cwd,path,path_base64,host", is_text, "a string without NUL"},
    {"tty,close,append,force,no_network,read_only", is_flag, "true or false"},
    {"max_output,process,scope,offset,length", is_count, "a whole number that is not negative"},
    {"rows,columns", is_terminal_size, "a whole number from 1 to 65535"},
    {"mode", is_mode, "a whole number from 0 to 511"},
    {"timeout", is_seconds, "a number of seconds above 0, and at most 1000000000"},
    {"rules,paths,allow,deny,allow_command,deny_command,write,hide,protect", is_texts,
     "an array of strings without NUL"},
    {"unset", is_names, "an array of names of variables"},
    {"env", is_variables, "an object of strings without NUL, whose names hold no ="},
    {"encoding", is_encoding, "\"utf-8\" or \"base64\""},
    {"answer", is_answer, "once, run, always or no"},
    {"id", is_id, "a number or a string"},
    {"signal", is_signal, "a signal's number, or a name such as TERM"},
};

static bool check_value(struct request *request, const struct signature *signature,
                        const char *name, json_t *value)
{
    bool is_taken =
        value_lists(signature->required, name) || value_lists(signature->optional, name);
    for (size_t i = 0; is_taken && i < COUNT_OF(types); i++)
        if (value_lists(types[i].names, name))
            return types[i].fits(value) ||
                   request_fail(request, FAULT_PARAMS, "%s must be %s", name, types[i].description);
    return request_fail(
        request, FAULT_PARAMS, "%s has no parameter '%.64s'; it takes: %s%s%s", request->method,
        name, signature->required, *signature->required && *signature->optional ? "," : "",
        *signature->required || *signature->optional ? signature->optional : "none");
}

static bool check_against(struct request *request, const struct signature *signature)
{
    for (void *at = json_object_iter(request->params), *next; at; at = next) {
        next = json_object_iter_next(request->params, at);
        if (json_is_null(json_object_iter_value(at)))
            json_object_del(request->params, json_object_iter_key(at));
        else if (!check_value(request, signature, json_object_iter_key(at),
                              json_object_iter_value(at)))
            return false;
    }
    struct span word;
    for (struct span rest = span_of(signature->required); span_next_word(&rest, ",", &word);) {
        char name[32];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        if (!params_get(request, name))
            return request_fail(request, FAULT_PARAMS, "%s needs the parameter %s", request->method,
                                name);
    }
    return true;
}

bool params_check(struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (!strcmp(request->method, signatures[i].method))
            return check_against(request, &signatures[i]);
    return request_fail(request, FAULT_METHOD, "there is no method '%.64s'", request->method);
}

const char *params_text(const struct request *request, const char *name)
{
    return json_string_value(params_get(request, name));
}

bool params_flag(const struct request *request, const char *name)
{
    return json_is_true(params_get(request, name));
}

uint64_t params_count(const struct request *request, const char *name, uint64_t fallback)
{
    json_t *value = params_get(request, name);
    return value ? (uint64_t)json_integer_value(value) : fallback;
}

uint64_t params_timeout_ms(const struct request *request, uint64_t fallback)
{
    json_t *value = params_get(request, "timeout");
    return value ? LARGER((uint64_t)(json_number_value(value) * 1000), 1) : fallback;
}

bool params_use_base64(const struct request *request)
{
    return is_one_of(params_get(request, "encoding"), "base64");
}

int params_signal(const struct request *request)
{
    return signal_number(params_get(request, "signal"));
}

bool params_add_texts(const struct request *request, const char *name, struct strings *list)
{
    json_t *texts = params_get(request, name);
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!strings_add(list, json_string_value(json_array_get(texts, i))))
            return false;
    return true;
}
