#include "cli/logs.h"

#include "conf/values.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DAY_MS = 24 * 3600 * 1000
};

static bool read_time(const struct config *config, enum option_id id, bool *is_given,
                      int64_t *time_ms, struct error *err)
{
    static const char units[] = "smhdw";
    static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
    const char *text = config_value(config, id);
    if (!(*is_given = text) || time_parse(span_of(text), time_ms))
        return true;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] && !text[digits + 1] ? strchr(units, text[digits]) : NULL;
    uint64_t number;
    if (!unit || !span_to_number((struct span){text, digits}, UINT32_MAX, &number))
        return fail(err, "--%s: expected a time such as 2h, 7d or 2026-01-31T12:00",
                    option_table[id].name);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *time_ms =
        (now.tv_sec - (int64_t)number * seconds[unit - units]) * 1000 + now.tv_nsec / 1000000;
    return true;
}

static bool is_date(const char *text)
{
    return text && strlen(text) == strlen("2026-01-31") && text[4] == '-';
}

/* A date is the start of its day, and scripts rely on `--since MONDAY --until TUESDAY` being one.
 */
static void settle_period(struct query *query, const struct config *config)
{
    const char *since = config_value(config, OPTION_SINCE);
    const char *until = config_value(config, OPTION_UNTIL);
    bool is_one_day = is_date(until) && since && query->since_ms >= query->until_ms &&
                      query->since_ms < query->until_ms + DAY_MS;
    if (is_one_day)
        query->until_ms += DAY_MS - 1;
    if (since && until && query->since_ms > query->until_ms)
        notice("warning: --since %s is after --until %s, so no record can match", since, until);
    else if (is_date(until) && !is_one_day && isatty(STDERR_FILENO))
        notice("--until %s stops where that day begins; to include it, use --until %sT23:59:59.999",
               until, until);
}

static bool add_in_lower_case(struct strings *list, const struct settings *given)
{
    for (size_t i = 0; i < given->count; i++) {
        if (!strings_add(list, given->items[i].value))
            return false;
        for (char *letter = list->items[i]; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    }
    return true;
}

static bool read_query(struct query *query, const struct config *config, struct error *err)
{
    const char *jail = config_value(config, OPTION_LOGGED_JAIL);
    text_format(query->jail.name, sizeof query->jail.name, "%s", jail ? jail : "");
    query->only_denied = config_flag(config, OPTION_DENIED);
    return read_time(config, OPTION_SINCE, &query->has_since, &query->since_ms, err) &&
           read_time(config, OPTION_UNTIL, &query->has_until, &query->until_ms, err) &&
           ((add_in_lower_case(&query->hosts, &config->settings[OPTION_HOST]) &&
             add_in_lower_case(&query->kinds, &config->settings[OPTION_KIND])) ||
            fail_memory(err));
}

static bool add_own_log(struct reader *reader, const struct invocation *invocation,
                        struct error *err)
{
    char path[PATH_MAX];
    const char *named = config_value(&invocation->config, OPTION_AUDIT_LOG);
    if (named ? !project_absolute_path(&invocation->project, named, path, err)
              : !path_join(path, invocation->project.folder, "audit.log") &&
                    !fail_errno(err, "cannot find the log"))
        return false;
    if (!reader_add_log(reader, path, err))
        return false;
    bool must_exist = invocation->given.settings[OPTION_AUDIT_LOG].count && !reader->follows;
    return !must_exist || reader_has_files(reader) ||
           fail(err, "cannot read %s: %s", path, strerror(ENOENT));
}

/* Runs whose workspace was this subfolder have a log of their own. */
static bool add_directory_log(struct reader *reader, const struct invocation *invocation,
                              struct error *err)
{
    char path[PATH_MAX];
    return config_value(&invocation->config, OPTION_AUDIT_LOG) ||
           !path_join(path, invocation->project.directory_folder, "audit.log") ||
           reader_add_log(reader, path, err);
}

static bool add_all_projects(struct reader *reader, const struct project *project,
                             struct error *err)
{
    char path[PATH_MAX];
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    return path_join(path, project->state, "sandboxes") ? reader_add_projects(reader, path, err)
                                                        : fail_errno(err, "cannot find the logs");
}

static bool reads_all_projects(const struct invocation *invocation)
{
    return config_flag(&invocation->config, OPTION_ALL_PROJECTS);
}

static bool add_logs(struct reader *reader, const struct invocation *invocation, struct error *err)
{
    if (!read_query(&reader->query, &invocation->config, err) ||
        (reads_all_projects(invocation) && !add_all_projects(reader, &invocation->project, err)))
        return false;
    for (char **file = invocation->rest; *file; file++)
        if (!reader_add_file(reader, *file, err))
            return false;
    return *invocation->rest || reads_all_projects(invocation) ||
           (add_own_log(reader, invocation, err) && add_directory_log(reader, invocation, err));
}

static bool choose_last_run_of_jail(struct query *query, const struct invocation *invocation,
                                    struct error *err)
{
    struct stat status;
    for (char **file = invocation->rest; *file; file++)
        if (!strcmp(*file, "-") || (stat(*file, &status) == 0 && !S_ISREG(status.st_mode)))
            return fail(err,
                        "a pipe cannot be searched for a jail's last run; name one with --run");
    struct reader search = {0};
    bool is_found = add_logs(&search, invocation, err) &&
                    (reader_find_last_run_of_jail(&search, query->run, sizeof query->run) ||
                     (reader_check(&search, err) &&
                      fail(err, "that jail has only delegated runs; name one with --run")));
    reader_clear(&search);
    return is_found;
}

bool logs_open(struct reader *reader, const struct invocation *invocation, const char *default_run,
               struct error *err)
{
    if (!add_logs(reader, invocation, err))
        return false;
    settle_period(&reader->query, &invocation->config);
    const char *run = config_value(&invocation->config, OPTION_RUN);
    run = run ? run : default_run;
    if (run && !strcmp(run, "last") && reader->query.jail.name[0])
        return choose_last_run_of_jail(&reader->query, invocation, err);
    if (run && !strcmp(run, "last"))
        return reader_choose_last_run(reader) ||
               fail(err,
                    *invocation->rest
                        ? "the log has no run, or is a pipe, which cannot be searched for the last"
                        : "the log has no run yet");
    text_format(reader->query.run, sizeof reader->query.run, "%s", run ? run : "");
    return true;
}

const char *logs_title(const struct invocation *invocation)
{
    return reads_all_projects(invocation)
               ? "all projects"
               : path_basename(*invocation->rest ? *invocation->rest
                                                 : invocation->project.workspace);
}
