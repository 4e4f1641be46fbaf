"""What the documents point at exists."""
import json
import re

import pytest

from test_levels import SOURCE

PAGES = sorted(str(page.relative_to(SOURCE)) for pattern in ("*.md", "docs/*.md") for page in SOURCE.glob(pattern))
SOURCE_SUFFIXES = (".c", ".h", ".py", ".cmake", ".sb", ".md")
PLACEHOLDER = r"[A-Z]{4,}|(?<=test_)a(?=\.py)"  # as in corpus/TARGET/ and test_a.py


def test_each_promise_names_a_test():
    rows = re.findall(r"^\| .*", (SOURCE / "SECURITY.md").read_text().partition("| Shown by |")[2].partition("##")[0], re.M)
    named = [re.findall(r"`(\w+)::(\w+)`", row) for row in rows]
    assert named and all(named)
    assert not [name for row in named for file, name in row if f"def test_{name}(" not in (SOURCE / f"tests/e2e/test_{file}.py").read_text()]


def test_the_examples_of_settings_load(box):
    keys = json.loads((SOURCE / "docs/config.schema.json").read_text())["properties"].keys()
    examples = [text for page in SOURCE.glob("docs/*.md") for text in re.findall(r"(?m)^    \{.*\n(?:     .*\n|    \}\n)*", page.read_text())
                if re.search(r'"(\w+)"', text)[1] in keys]
    assert len(examples) >= 2
    for text in examples:
        (box.home / "example.json").write_text(text)
        if '"ceiling"' not in text:  # test_admin_policy.py loads that one
            box.prepare("sandy-net check ~/example.json")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in re.findall(r"\]\(([^)]*)\)", prose(page)) if ":" not in link and not resolves(link)]


def missing_sources(page):
    """A word in code is a source path if it starts at one of the tree's top directories, or is a source file in some directory."""
    code = " ".join(re.findall(r"(?ms)^```.*?^```|`[^`]+`|^    [^\n]*", page.read_text()))
    tops = {entry.name for entry in SOURCE.iterdir() if entry.is_dir()} - {"build", ".git"}
    paths = re.findall(r"(?<![\w./~$*-])\.?\w[\w-]*/[\w./*\[\]-]*", code)
    named = [path for path in paths if path.partition("/")[0] in tops or path.endswith(SOURCE_SUFFIXES)]
    return [path for path in named if not any(SOURCE.glob(re.sub(PLACEHOLDER, "*", path)))]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_source_paths_exist(page):
    assert broken_links(SOURCE / page) == []
    assert missing_sources(SOURCE / page) == []


def test_broken_links_and_source_paths_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `run` command\n```sh\n# comment\nscripts/absent\n```\n"
                    "[a](#the-run-command) [b](#comment) [c](page.md#absent) [d](absent.md) [e](https://example.test/)\n"
                    "`conf/rule.c`, `conf/absent.c`, `absent/rule.c`, `~/docs/notes`\n\n    scripts/test; tests/absent/\n")
    assert broken_links(page) == ["#comment", "page.md#absent", "absent.md"]
    assert missing_sources(page) == ["scripts/absent", "conf/absent.c", "absent/rule.c", "tests/absent/"]


def test_the_readme_lists_every_page():
    table = (SOURCE / "README.md").read_text().partition("## Documentation")[2]
    assert [page for page in PAGES if f"]({page})" not in table] == ["README.md"]
