"""What the documents point at exists."""
import json
import re

from test_levels import SOURCE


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
        box.prepare("sandy-net check ~/example.json")


def test_links_lead_somewhere():
    for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (page, anchor)
