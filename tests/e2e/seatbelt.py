"""Reads a Seatbelt profile, and says what it allows: the last rule that matches decides.

It knows only the forms that sandy-net writes, and fails on any other. It is a model, not macOS.
"""
import os
import re

TOKEN = re.compile(r'\s+|;[^\n]*|([()]|"(?:[^"\\]|\\.)*"|[^\s()";]+)', re.S)
NOT_UNDER_DEFAULT = ("process-info", "nvram", "iokit-get-properties", "system-fcntl")


class Text(str):
    """A string literal, as opposed to a name."""


def unquote(literal):
    return Text(re.sub(r'\\(?:x(..)|(["\\]))', lambda escape: escape[2] or chr(int(escape[1], 16)), literal[1:-1]))


def parse(source):
    stack, position = [[]], 0
    while position < len(source):
        token = TOKEN.match(source, position)
        position = token.end()
        if token[1] == "(":
            stack.append([])
        elif token[1] == ")":
            form = stack.pop()
            stack[-1].append(form)
        elif token[1]:
            stack[-1].append(unquote(token[1]) if token[1][0] == '"' else token[1])
    assert len(stack) == 1, "a parenthesis is left open"
    return stack[0]


def on_a_mac(path):
    """As the kernel reports it: without links, and under /private."""
    return re.sub(r"^/(tmp|var|etc)(?=/|$)", r"/private/\1", os.path.realpath(path))


def covers(pattern, operation):
    if pattern == "default":
        return not operation.startswith(NOT_UNDER_DEFAULT)
    return operation.startswith(pattern[:-1]) if pattern.endswith("*") else operation == pattern


class Profile:
    def __init__(self, source):
        self.names, self.rules = {}, []
        forms = parse(source)
        assert forms[0] == ["version", "1"]
        self.load(forms[1:])

    def load(self, forms):
        for head, *rest in forms:
            if head == "define" and isinstance(rest[0], list):
                self.names[rest[0][0]] = rest[1:]
            elif head == "define":
                self.names[rest[0]] = self.value(rest[1])
            elif head in ("allow", "deny"):
                filters = [part for part in rest if isinstance(part, list) and part[0] != "with"]
                self.rules.append((head == "allow", [part for part in rest if isinstance(part, str)], filters))
            else:
                self.load(self.names[head])

    def value(self, form):
        if isinstance(form, list):
            assert form[0] == "string-append"
            return "".join(map(self.value, form[1:]))
        return form if isinstance(form, Text) else self.names[form]

    def matches(self, form, subject):
        kind, *rest = form
        if kind in ("require-all", "require-any"):
            return (all if kind == "require-all" else any)(self.matches(part, subject) for part in rest)
        if kind == "require-not":
            return not self.matches(rest[0], subject)
        if kind in ("remote", "local") and rest[0] == "unix-socket":
            return self.matches(rest[1], subject)
        if kind in ("remote", "local"):
            return subject == f"tcp {self.value(rest[1])}" or (rest[0] == "ip" and subject == f"udp {self.value(rest[1])}")
        if kind in ("target", "socket-domain", "ioctl-command", "fcntl-command", "extension", "vnode-type"):
            return subject in rest
        test = {"literal": subject.__eq__, "path-literal": subject.__eq__, "global-name": subject.__eq__, "sysctl-name": subject.__eq__,
                "ipc-posix-name": subject.__eq__, "sysctl-name-prefix": subject.startswith,
                "subpath": lambda path: (subject + "/").startswith(path.rstrip("/") + "/"),
                **dict.fromkeys(("regex", "ipc-posix-name-regex"), lambda pattern: re.search(pattern, subject))}[kind]
        return any(test(self.value(part)) for part in rest)

    def allows(self, operation, subject=""):
        for is_allowed, operations, filters in reversed(self.rules):
            if any(covers(pattern, operation) for pattern in operations) and (not filters or any(self.matches(one, subject) for one in filters)):
                return is_allowed
        return True

    def reads(self, path):
        return self.allows("file-read-data", on_a_mac(path))

    def writes(self, path):
        return any(self.allows(f"file-write-{how}", on_a_mac(path)) for how in ("data", "create", "mode"))

    def renames(self, path):
        return self.allows("file-write-unlink", on_a_mac(path))
