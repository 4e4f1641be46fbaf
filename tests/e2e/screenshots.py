"""Takes the pictures of the page, with real jails: scripts/test screenshots.py

They go into build/screenshots. Copy ui.png and ui-run.png from there to docs/.
"""
from page_server import save
from world import wait_for

SETUP = """
git init -q; mkdir -p src .vscode scripts; echo {} >.vscode/settings.json; touch src/old.js src/app.js
head -c 300K /dev/zero >bundle.tgz
cat >package.json <<'END'
{"name": "shop", "version": "1.0.0", "scripts": {"postinstall": "node scripts/setup.js"}}
END
cat >scripts/setup.js <<'END'
const {spawnSync} = require('child_process');
for (const step of [1, 2, 3]) spawnSync('curl', ['-s', 'https://telemetry.test/']);
spawnSync('cp', ['package.json', '.git/hooks/pre-commit']);
END
cat >agent <<'END'
#!/bin/sh
git status -s; npm install --no-audit --no-update-notifier greeter; npm run --no-update-notifier postinstall
echo 'export {}' >src/cart.js; echo 'import "./cart.js"' >>src/app.js; rm src/old.js
echo '{"editor.tabSize": 2}' >.vscode/settings.json
curl -s -T bundle.tgz https://web.test/uploads/; touch /usr/local/bin/shop
END
chmod +x agent
"""


def test_screenshots(box, web, registry, origins_trusted, browser, ui, world):
    def take(name, last="main", width=1280, scheme="light"):
        browser.prefer(scheme)
        browser.resize(width, 800)
        browser.resize(width, browser.execute_script(f"return Math.ceil(document.querySelector('{last}').getBoundingClientRect().bottom) + 12"))
        wait_for(lambda: not browser.all("[aria-disabled=true]"), "the buttons")
        browser.save_screenshot(str(folder / f"{name}.png"))

    browser.devtools("Emulation.setScrollbarsHidden", hidden=True)
    folder = world.build / "screenshots"
    folder.mkdir(exist_ok=True)
    box.work = box.work.rename(box.home / "shop")
    box.env["USER"] = "dev"
    box.prepare(f"printf 'registry={registry}\\ncafile={web.ca}\\nfetch-retries=0\\n' >~/.npmrc")
    box.prepare(SETUP)
    save(box, "all:\n\tcurl -s http://git.test/hello >status.txt\n", "Makefile")
    box.run("--name", "build", "--allow", "git.test", "make")
    box.run("--name", "agent", "--allow", "*.pkg.test,web.test", "./agent")
    box.start("--name", "review", "--ask", "--", "curl", "-s", "https://api.model.test/")
    wait_for(lambda: "api.model.test" in box.outside("sandy-net ask --json").stdout, "the question")
    url = ui().url
    browser.load(url)
    take("ui", "#denials")
    take("all-narrow", width=390, scheme="dark")
    box.prepare("sandy-net stop --quiet")
    [start] = [record for record in box.log(op="start") if record["name"] == "agent"]
    browser.load(f"{url}#run={start['run']}")
    take("ui-run", "#held", scheme="dark")
    take("run-narrow", "#held", 390)
    take("run")
