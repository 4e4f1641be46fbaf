"""The patches that diff prints."""
import random
import re


def test_patches_are_right_and_as_short_as_gits(box):
    chance = random.Random(15)

    def text(lines, kinds):
        return "".join(f"{chance.randrange(kinds)}\n" for _ in range(lines)) + chance.choice(["", "", "end"])

    def edited(old):
        return "".join(line if chance.random() < 0.9 else text(chance.randrange(3), 50) for line in old.splitlines(True))

    for name in ("new", "patched"):
        (box.home / name).mkdir()
    for number in range(200):
        old = text(3000 if number == 0 else chance.randrange(60), chance.choice([2, 5, 50]))
        new = text(2500, 4) if number == 0 else edited(old) if number % 2 else text(chance.randrange(60), 5)
        for folder, content in ((box.work, old), (box.home / "patched", old), (box.home / "new", new)):
            (folder / f"f{number}").write_text(content)
    box.world.give_to_user(box.folder)
    box.ok("--overlay", "-c", "cp ~/new/* .")
    patch = re.sub(r"(?m)^M (.*)", r"--- a/\1\n+++ b/\1", box.prepare("sandy-net diff"))
    box.prepare("cd ../patched; git apply --unidiff-zero; diff -r . ../new", input=patch)

    def sizes(output):
        return {re.search(r"f\d+$", line)[0]: line.split()[:2] for line in output.splitlines() if not line.endswith("f0")}

    shortest = box.outside("git diff --no-index --minimal --no-renames . ../new | git apply --numstat").stdout
    ours = sizes(box.prepare("git apply --numstat", input=patch))
    assert len(ours) > 150 and all(int(ours[name][0]) <= int(size[0]) for name, size in sizes(shortest).items())


def test_what_a_patch_does_not_show(box):
    box.prepare("printf 'a\\0' | tee binary mode; seq 20 >lines")
    box.ok("--overlay", "-c", r"""printf b >>binary; chmod +x mode; truncate -s 33M large; sed -i '2d;19s/$/x/' lines
        printf '\033[2J\t\303\244\342\200\256\377' >text""")
    assert box.prepare("sandy-net diff") == (
        "M binary\n(binary)\nA large\n(too large to show)\n"
        "M lines\n@@ -1,5 +1,4 @@\n 1\n-2\n 3\n 4\n 5\n@@ -16,5 +15,5 @@\n 16\n 17\n 18\n-19\n+19x\n 20\n"
        "M mode (mode 100644 to 100755)\nA text\n@@ -0,0 +1 @@\n+\\x1b[2J\tä\\xe2\\x80\\xae\\xff\n\\ No newline at end of file\n")
