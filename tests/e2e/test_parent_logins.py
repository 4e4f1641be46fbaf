"""NTLM, and requests that meet a parent before it has asked for its login."""
import os

import pytest

import parents
from parents import ENCODED_PASSWORD, PASSWORD
from wire import DOORS, Origin, ask

LOGIN = f"CORP%5Cme:{ENCODED_PASSWORD}"
PORTS = {"ntlm": 3140, "negotiate": 3141}


@pytest.fixture(scope="module", autouse=True)
def servers(world, name_server):
    for scheme, port in PORTS.items():
        parents.start_ntlm_squid(world, port, scheme)


@pytest.fixture(autouse=True)
def leaks_of_the_plug_in(box):
    box.tolerate_leaks_in("gssntlmssp.so")
    box.env["ASAN_OPTIONS"] += ":fast_unwind_on_malloc=0"  # to see past OpenSSL


@pytest.mark.parametrize("scheme", PORTS)
@pytest.mark.parametrize("first", ["connect", "http"])
def test_ntlm(box, origin, scheme, first):
    with box.jail("--allow", "web.test", env={"HTTPS_PROXY": f"{LOGIN}@parent.test:{PORTS[scheme]}"}) as jail:
        assert [ask(door, jail, origin, "web.test") for door in [first, *DOORS]] == [200] * 5
    assert origin.saw_nothing() and not box.log(verdict="error")


@pytest.mark.parametrize("login, env, message", [
    ("CORP%5Cme:wrong@", {}, "did not accept the user and password"), ("", {}, "put DOMAIN%5Cuser:password@ in its URL"),
    (f"{LOGIN}@", {"GSS_MECH_CONFIG": "/dev/null"}, "gss-ntlmssp")])
def test_ntlm_failures_are_named(box, origin, login, env, message):
    with box.jail("--allow", "web.test", "--upstream-proxy", f"{login}parent.test:{PORTS['ntlm']}", env=env) as jail:
        assert [ask(door, jail, origin, "web.test") for door in ("connect", "http")] == [502, 502]
    assert [message in record["detail"] for record in box.log(reason="parent-login", status=407)] == [True, True]
    assert origin.saw_nothing() and PASSWORD not in jail.result.stderr


@pytest.mark.parametrize("size, fields", [(10, []), (3 << 20, ["Expect:"]), (3 << 20, ["Expect: 100-continue"]),
                                          (3 << 20, ["Expect:", "Transfer-Encoding: chunked"])])
def test_the_first_request_has_a_body(box, web, size, fields):
    (box.work / "body").write_bytes(os.urandom(size))
    box.ok("--allow", "web.test", "--upstream-proxy", f"{LOGIN}@parent.test:{PORTS['ntlm']}", "curl", "-fsS",
           *[f"-H{field}" for field in fields], "-T", "body", f"http://web.test/uploads/{box.folder.name}")
    assert (web.files / "uploads" / box.folder.name).read_bytes() == (box.work / "body").read_bytes()


@pytest.mark.parametrize("answer", [b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n",
                                    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200\nContent-Length: none\n\n"])
def test_connect_names_its_sender_and_the_answer_has_no_body(box, answer):
    parent = Origin("127.0.0.1")
    with box.jail("--allow", "web.test", "--upstream-proxy", f"127.0.0.1:{parent.port}") as jail:
        client = jail.connect()
        client.sendall(b"CONNECT web.test:22 HTTP/1.1\r\n\r\n")
        with parent.accept() as server:
            assert "\r\nUser-Agent: sandy-net\r\n" in server.head()
            server.sendall(answer + b"SSH-2.0\n")
            assert client.response().status == 200 and client.take(8) == b"SSH-2.0\n"
