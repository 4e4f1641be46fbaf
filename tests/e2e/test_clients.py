"""Real clients against real servers, each with an allowed and a denied host."""
import pytest

CURL_DOORS = {
    "connect": "curl -fsS https://{}/hello",
    "http": "curl -fsS http://{}/hello",
    "socks5": 'curl -fsS -x "socks5h${{http_proxy#http}}" https://{}/hello',
}


@pytest.fixture(autouse=True)
def trust_test_ca(box, web):
    for variable in ("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "npm_config_cafile"):
        box.env[variable] = str(web.ca)


@pytest.mark.parametrize("door", CURL_DOORS)
def test_curl(box, web, dns, door):
    allowed = box.run("--allow", "web.test", "-c", CURL_DOORS[door].format("web.test"))
    assert (allowed.stdout, allowed.stderr) == ("hello from web.test\n", "")
    assert box.log(host="web.test", via=door, verdict="allow", op="close")

    denied = box.run("--allow", "web.test", "-c", CURL_DOORS[door].format("denied.test"))
    assert denied.returncode != 0 and "--allow denied.test" in denied.stderr
    assert box.log(host="denied.test", via=door, verdict="deny")
    assert "denied.test" not in web.hosts_seen() | set(dns.asked)


def test_git_clone(box, web, repository):
    rules = {"SANDY_ALLOWED_DOMAINS": "git.test,*.pkg.test"}
    box.ok("--", "git", "clone", "-q", "https://git.test/repo.git", env=rules)
    assert (box.work / "repo/file").read_text() == "content\n"

    denied = box.run("--", "git", "clone", "https://denied.test/repo.git", "twin", env=rules)
    assert denied.returncode == 128 and "403" in denied.stderr
    assert not (box.work / "twin").exists() and "denied.test" not in web.hosts_seen()


def test_npm_install(box, web, registry):
    box.prepare("echo {} >package.json")
    install = ["npm", "install", "--no-audit", "--fetch-retries=0", "--no-update-notifier", "--cache", "/tmp/npm",
               "greeter", "--registry"]
    denied = box.run("--allow", "*.pkg.test", "--", *install, "https://denied.test/")
    assert denied.returncode != 0 and "--allow denied.test" in denied.stderr and "denied.test" not in web.hosts_seen()

    box.ok("--allow", "*.pkg.test", "--", *install, registry)
    assert box.prepare("node -p 'require(\"greeter\")'") == "greetings\n"


def test_a_front_end_cannot_be_asked_for_a_denied_site(box, web):
    for command in ("curl -fsS --connect-to denied.test:443:web.test:443 https://denied.test/hello",
                    "curl -fsS -p -H 'Host: denied.test' http://web.test/hello",
                    "curl -fsS -p --http2-prior-knowledge -H 'Host: denied.test' web.test:8080"):
        result = box.run("--allow", "web.test", "-c", command)
        assert result.returncode != 0 and "in a tunnel to web.test" in result.stderr, command
    assert "denied.test" not in web.hosts_seen()


def test_cleartext_http2_to_an_allowed_host(box):
    command = "curl -fsS -p --http2-prior-knowledge http://web.test:8080/hello"
    assert box.ok("--allow", "web.test", "-c", command) == "hello from web.test\n"


def test_proxy_variables_are_http_urls_in_both_cases(box):
    found = dict(line.split("=", 1) for line in box.ok("env", env={"no_proxy": "*"}).splitlines())
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "GRPC_PROXY"):
        assert found[name] == found[name.lower()] and found[name].startswith("http://127.0.0.1:")
    assert found["NO_PROXY"] == found["no_proxy"] and found["no_proxy"].startswith("localhost,127.0.0.1,::1,")
