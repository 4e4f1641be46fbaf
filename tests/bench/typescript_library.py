"""The TypeScript library's figures in docs/typescript.md. Run it with `scripts/bench typescript`."""
import subprocess
from pathlib import Path

from stage import compare

LIBRARY = Path(__file__).parents[2] / "sdk/typescript"
TIMER = """
import {{ execFileSync }} from "node:child_process";
import {{ Sandbox, run }} from "{folder}/index.js";
const box = await Sandbox.create();
const times = [];
while (times.length < 30) {{
    const start = performance.now();
    {statement};
    times.push(performance.now() - start);
}}
console.log(times.sort((a, b) => a - b)[15]);
await box.close();
"""


def typescript(stage):
    folder = stage.world.folder("typescript")
    subprocess.run([LIBRARY / "node_modules/.bin/tsc", "--project", LIBRARY / "tsconfig.build.json", "--outDir", folder], check=True)
    (folder / "package.json").write_text('{"type": "module"}')

    def timer(statement):
        return lambda: float(stage.run("node", "--input-type=module", "-e", TIMER.format(folder=folder, statement=statement)))

    compare("`true` from Node", "ms", {
        "execFileSync, no jail": timer("execFileSync('true')"),
        "box.run": timer("(await box.run(['true'])).check()"),
        "box.run, readOnly": timer("(await box.run(['true'], { readOnly: true })).check()"),
        "run, in a new jail": timer("(await run(['true'])).check()")})
