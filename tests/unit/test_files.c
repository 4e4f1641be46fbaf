#include "unit.h"

#include "base/folder.h"
#include "base/path.h"
#include "conf/values.h"
#include "files/git/config.h"
#include "files/git/keys.h"
#include "files/view.h"
#include "jail/environment.h"
#include "jail/planner.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_harmless(const struct git_setting *setting, const void *unused)
{
    (void)unused;
    return setting->is_plain &&
           git_key_classify(setting->section, setting->key, setting->value) == GIT_KEY_HARMLESS;
}

TEST(only_harmless_git_settings_stay)
{
    static const char *const cases[][2] = {
        {"[core]\n\tbare = false\n\tfsmonitor = x\n", "[core]\n\tbare = false\n"},
        {"[CORE]\r\nHooksPath=x\r\n# note\r\n", "[CORE]\r\n# note\r\n"},
        {"[core] pager = x\nbare = true\n", ""},
        {"[user]\nname = a \\\n[core]\npager = x\n", "[user]\n[core]\n"},
        {"[user]\n[alias \"\\\"]\nname = !x\n", "[user]\n"},
        {"[user]\nname = a\r[core]\rpager = x\n", "[user]\n"},
        {"[core.x]\nbare = true\n[include]\npath = x\n", "[include]\n"},
        {"[remote \"a\"]\nurl = \"ext::sh\"\nurl = ssh://[::1]/r\nuploadpack = x\n",
         "[remote \"a\"]\nurl = ssh://[::1]/r\n"},
        {"[submodule \"a\"]\nupdate = !x\n", "[submodule \"a\"]\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer kept = {0};
        char dropped[256];
        assert_true(git_config_filter(span_of(cases[i][0]), is_harmless, NULL, &kept, dropped,
                                      sizeof dropped));
        if (!span_equals(buffer_span(&kept), cases[i][1]))
            fail_msg("case %zu", i);
    }
}

TEST(the_specific_path_wins_then_the_rank_then_the_stricter)
{
    static const struct view_entry entries[] = {
        {VIEW_READ, "/", .rank = RANK_LEVEL},     {VIEW_HIDE, "/a", .rank = RANK_USER},
        {VIEW_WRITE, "/a", .rank = RANK_USER},    {VIEW_WRITE, "/a/b", .rank = RANK_USER},
        {VIEW_HIDE, "/keys", .rank = RANK_LEVEL}, {VIEW_READ, "/keys", .rank = RANK_USER},
    };
    struct view view = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_true(view_put(&view, entries[i], &(struct error){0}));
    view_sort(&view);
    assert_int_equal(view.count, 4);
    assert_int_equal(view_at(&view, "/a/bc")->kind, VIEW_HIDE);
    assert_int_equal(view_at(&view, "/a/b/c")->kind, VIEW_WRITE);
    assert_int_equal(view_at(&view, "/keys/k")->kind, VIEW_READ);
    assert_string_equal(view_at(&view, "/ab")->path, "/");
    view_clear(&view);
}

TEST(sizes)
{
    assert_int_equal(value_bytes("1.5G"), 3U << 29);
    assert_int_equal(value_bytes("512 MiB"), 512 << 20);
    assert_int_equal(value_bytes("2mb"), 2 << 20);
    static const char *const bad[] = {"512", "M", "-1G", "1X", "1Gx", "99999999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(value_check_size(span_of(bad[i]), &(struct error){0}));
}

TEST(normalising)
{
    char path[PATH_MAX] = "/a/./b//../../../c/";
    path_normalise(path);
    assert_string_equal(path, "/c");
}

/* A project in a temporary folder, and the inputs for planning it with a made-up back end. */
static struct {
    char root[PATH_MAX];
    struct project project;
    struct config config;
    struct backend backend;
    struct plan_inputs inputs;
    struct plan plan;
    struct error err;
} fixture;

/* The result lasts until the next call. */
static const char *in_root(const char *name)
{
    static char path[PATH_MAX];
    assert_true(path_join(path, fixture.root, name));
    return path;
}

static int set_up(void **state)
{
    (void)state;
    static const char *const folders[] = {"home/.ssh", "home/.vault", "work/.vscode", "keys"};
    char made[] = "/tmp/sandy-net-test.XXXXXX";
    memset(&fixture, 0, sizeof fixture);
    assert_true(mkdtemp(made) && realpath(made, fixture.root));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_true(path_make_folders(in_root(folders[i]), 0700, &fixture.err));
    struct project *project = &fixture.project;
    assert_true(path_join(project->workspace, fixture.root, "work") &&
                path_join(project->directory, fixture.root, "work") &&
                path_join(project->home, fixture.root, "home") &&
                path_join(project->state, fixture.root, "state") &&
                path_join(project->folder, project->state, "project"));
    fixture.backend.files.guards_sockets = true;
    fixture.inputs = (struct plan_inputs){
        .files = {.config = &fixture.config,
                  .project = project,
                  .user = 4321,
                  .effective_user = 4321,
                  .host_name = "box.example",
                  .workspace_layer = "/layers/workspace"},
        .backend = &fixture.backend,
    };
    assert_true(path_join(fixture.inputs.files.home_layer, project->folder, "layer"));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    plan_clear(&fixture.plan);
    config_clear(&fixture.config);
    return !folder_remove_tree(AT_FDCWD, fixture.root);
}

static void give(enum option_id id, const char *value)
{
    assert_true(config_add(&fixture.config, id, span_of(value), "test", &fixture.err));
}

static bool build_plan(void)
{
    plan_clear(&fixture.plan);
    fixture.inputs.files.backend = fixture.backend.files;
    return plan_build(&fixture.plan, &fixture.inputs, &fixture.err);
}

static const struct view_entry *entry_at(const char *path)
{
    return view_at(&fixture.plan.files.view, path);
}

TEST(planning_changes_nothing_on_the_host)
{
    fixture.backend.files.can_mount = fixture.backend.files.can_overlay = true;
    give(OPTION_OVERLAY, "true");
    give(OPTION_AGENT, "claude");
    assert_true(build_plan());
    config_clear(&fixture.config);
    assert_int_equal(access(fixture.project.state, F_OK), -1);
    assert_string_equal(entry_at(in_root("home/.new"))->content.data,
                        fixture.inputs.files.home_layer);
    assert_string_equal(entry_at(in_root("work/new"))->content.data, "/layers/workspace");
    const char *agents = entry_at(in_root("home/.claude"))->content.data;
    assert_string_equal(agents, in_root("state/project/agents/claude/files/.claude"));
    assert_true(entry_at(in_root("work/.vscode"))->is_protected);
}

TEST(the_plan_follows_the_tables_of_the_back_end)
{
    char keys[PATH_MAX];
    assert_true(path_join(keys, fixture.root, "keys"));
    assert_true(build_plan());
    assert_int_equal(entry_at("/private/x")->kind, VIEW_READ);
    assert_int_equal(entry_at(keys)->kind, VIEW_READ);
    assert_int_equal(entry_at(in_root("home/.vault"))->kind, VIEW_READ);
    assert_int_equal(entry_at(in_root("home/.ssh"))->kind, VIEW_HIDE);

    struct file_backend *files = &fixture.backend.files;
    files->private_folders =
        (struct view_entry[]){{VIEW_SCRATCH, "/private", .rank = RANK_LEVEL}, {0}};
    files->hidden_paths =
        (struct hidden_path[]){{keys, fixture.root}, {"/usr", "/no/such/path"}, {0}};
    files->credentials = (const char *[]){".vault", NULL};
    files->system_folders = (const char *[]){"/usr", NULL};
    assert_true(build_plan());
    assert_int_equal(entry_at("/private/x")->kind, VIEW_SCRATCH);
    assert_int_equal(entry_at(keys)->kind, VIEW_HIDE);
    assert_int_equal(entry_at(in_root("home/.vault"))->kind, VIEW_HIDE);
    assert_int_equal(entry_at("/etc")->kind, VIEW_READ);

    give(OPTION_LEVEL, "paranoid");
    assert_true(build_plan());
    assert_int_equal(entry_at("/usr")->kind, VIEW_READ);
    assert_true(file_plan_is_closed(&fixture.plan.files, entry_at("/etc")));
}

TEST(without_mounts_the_plan_keeps_host_paths)
{
    give(OPTION_AGENT, "claude");
    assert_true(build_plan());
    const struct file_plan *files = &fixture.plan.files;
    for (size_t i = 0; i < files->view.count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        assert_true(entry->kind != VIEW_LAYER && entry->kind != VIEW_FILE &&
                    !entry->content.length);
    }
    assert_int_equal(entry_at(in_root("home/.new"))->kind, VIEW_READ);
    assert_int_equal(files->folders_to_make.count, 1);
    assert_string_equal(files->folders_to_make.items[0], in_root("state/project/layer/caches"));
    assert_int_equal(entry_at(in_root("state/project/agents/claude/files/.claude"))->kind,
                     VIEW_WRITE);
    assert_int_equal(entry_at(in_root("state/logins/claude/files"))->kind, VIEW_WRITE);
    assert_int_equal(entry_at(files->cache_folder)->kind, VIEW_WRITE);
    assert_int_equal(access(fixture.project.state, F_OK), -1);
}

TEST(facts_of_the_host_come_only_from_the_inputs)
{
    char runtime[] = "XDG_RUNTIME_DIR=/elsewhere";
    char store[PATH_MAX + 16];
    text_format(store, sizeof store, "GNUPGHOME=%s", in_root("keys"));
    fixture.inputs.files.environment = (char *[]){runtime, store, NULL};
    fixture.backend.files.can_mount = true;
    assert_int_equal(setenv("ONLY_IN_THE_PROCESS", "1", true), 0);
    give(OPTION_ENV, "ONLY_IN_THE_PROCESS");
    assert_true(build_plan());
    const struct strings *environment = &fixture.plan.environment;
    assert_string_equal(environment_value(environment, "ONLY_IN_THE_PROCESS"), "");
    assert_string_equal(environment_value(environment, "XDG_RUNTIME_DIR"), "/run/user/4321");
    assert_true(text_ends_with(environment_value(environment, "NO_PROXY"), ",box"));
    assert_int_equal(entry_at("/run/user/4321")->kind, VIEW_SCRATCH);
    assert_int_equal(entry_at(in_root("keys"))->kind, VIEW_HIDE);
}

TEST(a_back_end_refuses_options_in_its_own_words)
{
    give(OPTION_PUBLISH, "8080:80");
    fixture.backend.refused_options = (struct refused_option[]){{OPTION_PIDS, "on an abacus"}, {0}};
    assert_true(build_plan());
    fixture.backend.lacks_own_ports = "on one wire";
    assert_false(build_plan());
    assert_non_null(strstr(fixture.err.text, "--publish 8080:80 is not available on one wire"));
    give(OPTION_PIDS, "50");
    assert_false(build_plan());
    assert_string_equal(fixture.err.text, "--pids is not available on an abacus");
}

TEST(an_overlay_is_refused_unless_the_back_end_declares_it)
{
    give(OPTION_OVERLAY, "true");
    assert_false(build_plan());
    assert_string_equal(fixture.err.text, "--overlay is not available without overlay mounts");
    fixture.backend.files.can_mount = fixture.backend.files.can_overlay = true;
    assert_true(build_plan());
}

/* Whatever the plan takes from the host, or makes from the host's files, outside the fixture. */
static size_t count_system_entries(void)
{
    size_t count = 0;
    for (size_t i = 0; i < fixture.plan.files.view.count; i++) {
        const struct view_entry *entry = fixture.plan.files.view.entries[i];
        count += (view_shows_host(entry) || entry->kind == VIEW_FILE) &&
                 !path_is_within(entry->path, fixture.root);
    }
    return count;
}

TEST(a_container_gets_only_the_workspace_and_the_grants)
{
    char path[] = "PATH=/opt/tools", language[] = "LANG=C", other[] = "OTHER=1", asked[] = "ASK=1";
    const struct strings *environment = &fixture.plan.environment;
    fixture.inputs.files.environment = (char *[]){path, language, other, asked, NULL};
    fixture.backend.files.can_mount = true;
    give(OPTION_READ, in_root("keys"));
    give(OPTION_ENV, "ASK");
    assert_true(build_plan());
    assert_true(count_system_entries() > 0 && view_shows_host(entry_at(in_root("home/.vault"))));
    assert_string_equal(environment_value(environment, "PATH"), "/opt/tools");
    assert_string_equal(environment_value(environment, "OTHER"), "1");

    fixture.backend.files.has_own_root = true;
    assert_true(build_plan());
    assert_int_equal(count_system_entries(), 0);
    assert_int_equal(entry_at(in_root("home/.vault"))->kind, VIEW_SCRATCH);
    assert_int_equal(entry_at(in_root("keys"))->kind, VIEW_READ);
    assert_int_equal(entry_at(in_root("work/new"))->kind, VIEW_WRITE);
    assert_true(entry_at(in_root("work/.vscode"))->is_protected);
    assert_string_equal(environment_value(environment, "PATH"), "");
    assert_string_equal(environment_value(environment, "OTHER"), "");
    assert_string_equal(environment_value(environment, "LANG"), "C");
    assert_string_equal(environment_value(environment, "ASK"), "1");
    assert_string_equal(environment_value(environment, "https_proxy"), "http://127.0.0.1:61080");
}

TEST(a_wasi_module_gets_no_proxy)
{
    fixture.backend.files.has_own_root = true;
    fixture.backend.lacks_network = "in a module";
    assert_true(build_plan());
    assert_int_equal(count_system_entries(), 0);
    assert_int_equal(fixture.plan.environment.count, 0);
    give(OPTION_ALLOW, "example.test");
    assert_false(build_plan());
    assert_string_equal(fixture.err.text, "--allow is not available in a module");
    fixture.backend.lacks_network = NULL;
    assert_true(build_plan());
    assert_true(fixture.plan.environment.count > 0);
}

TEST(notices_are_data)
{
    assert_true(build_plan());
    assert_int_equal(fixture.plan.files.notices.count, 0);
    memcpy(fixture.project.workspace, fixture.project.home, PATH_MAX);
    assert_true(build_plan());
    assert_int_equal(fixture.plan.files.notices.count, 1);
    assert_non_null(strstr(fixture.plan.files.notices.items[0], "too wide for a workspace"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_harmless_git_settings_stay),
        cmocka_unit_test(the_specific_path_wins_then_the_rank_then_the_stricter),
        cmocka_unit_test(sizes),
        cmocka_unit_test(normalising),
        cmocka_unit_test_setup_teardown(planning_changes_nothing_on_the_host, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_plan_follows_the_tables_of_the_back_end, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(without_mounts_the_plan_keeps_host_paths, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(facts_of_the_host_come_only_from_the_inputs, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_back_end_refuses_options_in_its_own_words, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(an_overlay_is_refused_unless_the_back_end_declares_it,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_container_gets_only_the_workspace_and_the_grants, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_wasi_module_gets_no_proxy, set_up, tear_down),
        cmocka_unit_test_setup_teardown(notices_are_data, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
