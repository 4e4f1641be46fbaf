/* What the file guard gives a supervisor that asks for anything at all. */
#include "base/fd.h"
#include "base/file_broker.h"
#include "base/folder.h"
#include "guard/requests.h"

#include "unit.h"

#include <sys/socket.h>

#define CERTIFICATE "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
#define KEY "-----BEGIN PRIVATE KEY-----\nBBBB\n-----END PRIVATE KEY-----\n"

static struct guard_plan plan = {.logs = {"audit.log", ""}, .retention = {100, 1}};

static _Noreturn void be_guard(int socket)
{
    struct error err;
    if (dup2(socket, GUARD_REQUESTS) < 0 || !strings_add(&plan.settings, "config.json") ||
        !requests_start(&plan, &err))
        _exit(1);
    _exit(read(STDIN_FILENO, &(char){0}, 1) != 0); /* until the test ends */
}

static int start_guard(void **state)
{
    (void)state;
    int ends[2];
    int alive[2];
    text_format(plan.project.workspace, PATH_MAX, "/tmp/sandy-guard-XXXXXX");
    if (!mkdtemp(plan.project.workspace) || chdir(plan.project.workspace) < 0 ||
        setenv("SANDY_HOME", "state", 1) < 0 ||
        !project_locate(&plan.project, NULL, &(struct error){0}) || pipe(alive) < 0 ||
        !system_socket_pair(SOCK_STREAM, ends))
        return -1;
    if (fork() == 0) {
        dup2(alive[0], STDIN_FILENO);
        close(alive[1]);
        be_guard(ends[1]);
    }
    file_broker_connect(ends[0]);
    return close(ends[1]);
}

static int remove_files(void **state)
{
    (void)state;
    return !folder_remove_tree(AT_FDCWD, plan.project.workspace);
}

static void assert_gives(const char *name, const char *content, const char *expected)
{
    struct file_reply reply;
    AUTO_BUFFER struct buffer given = {0};
    assert_true(!content || file_create(AT_FDCWD, name, 0600, span_of(content)));
    assert_true(file_broker_ask(FILE_REQUEST_OPEN, name, &reply, NULL));
    AUTO_CLOSE int fd = reply.fd;
    assert_true(fd_read_all(fd, &given));
    assert_true(span_equals(buffer_span(&given), expected));
}

TEST(only_settings_logs_certificates_and_tickets_are_readable)
{
    assert_gives("config.json", "{}", "{}");
    assert_gives("audit.log.1", "line", "line");
    assert_gives("tickets", "\5\4rest", "\5\4rest");
    assert_gives("both.pem", KEY CERTIFICATE KEY, CERTIFICATE);
    assert_gives("id_rsa", KEY, "");
    assert_gives("audit.log.x", "line", "");
    assert_gives(".", NULL, CERTIFICATE);
    assert_int_equal(unlink("both.pem"), 0);
    assert_false(file_broker_ask(FILE_REQUEST_OPEN, ".", &(struct file_reply){0}, NULL));
}

TEST(only_the_log_is_writable)
{
    struct file_reply reply;
    assert_true(file_broker_ask(FILE_REQUEST_RENEW_LOG, "audit.log", &reply, NULL));
    assert_true(fd_write_all(reply.fd, "x", 1));
    close(reply.fd);
    const char *const others[] = {"config.json", ".bashrc", "audit.log.1", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(file_broker_ask(FILE_REQUEST_RENEW_LOG, others[i], &reply, NULL));
}

TEST(only_one_host_is_saved)
{
    struct file_reply reply;
    AUTO_BUFFER struct buffer saved = {0};
    const char *const others[] = {"*", "a.test\nb.test", "a.test b.test", "0.0.0.0/0", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(file_broker_ask(FILE_REQUEST_SAVE_RULE, others[i], &reply, NULL));
    assert_true(file_broker_ask(FILE_REQUEST_SAVE_RULE, "a.test", &reply, NULL));
    assert_true(file_read(AT_FDCWD, ".sandy/network.conf", &saved));
    assert_true(span_equals(buffer_span(&saved), "allow a.test\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_settings_logs_certificates_and_tickets_are_readable),
        cmocka_unit_test(only_the_log_is_writable),
        cmocka_unit_test(only_one_host_is_saved),
    };
    return cmocka_run_group_tests(tests, start_guard, remove_files);
}
