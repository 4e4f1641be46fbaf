"""A home and an environment full of made-up secrets, and how many of them each level lets through."""
import hashlib
import re

import pytest

from kernels import with_and_without_help

# Each {} becomes a secret of its own.
LISTED = dict.fromkeys("""
    .ssh/id_ed25519 .gnupg/private-keys-v1.d/a.key .netrc .git-credentials .config/gh/hosts.yml .aws/credentials
    .azure/msal_token_cache.json .config/gcloud/credentials.db .kube/config .docker/config.json .cargo/credentials.toml .pypirc
    .pgpass .my.cnf .terraformrc .pulumi/credentials.json .fly/config.yml .config/stripe/config.toml .cache/huggingface/token
    .config/configstore/firebase-tools.json .m2/settings-security.xml .claude/.credentials.json .claude/projects/a/1.jsonl
    .claude.json .claude.json.backup.1 .codex/auth.json .codex/sessions/1.jsonl .gemini/oauth_creds.json
    .local/share/opencode/auth.json .config/github-copilot/apps.json .bash_history .zsh_history .psql_history .mysql_history
    .python_history .node_repl_history .local/share/fish/fish_history .mozilla/firefox/a/cookies.sqlite""".split(), "{}")
MIXED = {
    ".npmrc": "fund=false\n//npm.pkg.test/:_authToken={}\n",
    ".yarnrc.yml": "npmAuthToken: {}\n",
    ".gitconfig": '[url "https://me:{}@git.test/"]\n\tinsteadOf = corp:\n[http]\n\textraHeader = X-Key: {}\n[include]\n\tpath = .gitwork\n',
    ".gitwork": "[github]\n\ttoken = {}\n",
    ".config/pip/pip.conf": "[global]\nindex-url = https://me:{}@pypi.pkg.test/simple\n",
    ".m2/settings.xml": "<settings><servers><server><password>{}</password></server></servers><!-- {} --></settings>\n",
    ".gradle/gradle.properties": "repoPassword={}\n",
    ".cargo/config.toml": '[registry]\ntoken = "{}"\n',
    ".config/mise/config.toml": '[env]\nDEPLOY_TOKEN = "{}"\n',
    ".bashrc": "export SHOP_API_KEY={}\n# was {}\nalias db='psql db://me:{}@db.test'\n. ~/.secrets\nfor f in ~/.rc/*.sh; do . $f; done\n",
    ".secrets": "export SHOP={}\n",
    ".rc/work.sh": 'export DB_PASSWORD="{}"\n',
    ".zshrc": "export NPM_TOKEN='{}'\n",
    ".config/fish/config.fish": "set -gx SHOP_SECRET {}\n",
}
ELSEWHERE = dict.fromkeys("other/.env Documents/passwords.txt .config/unheard-of/login .local/share/notes/a .env .cargo/a".split(), "{}")
KNOWN_VARIABLES = {"GITHUB_TOKEN": "ghp_{}", "ANTHROPIC_API_KEY": "sk-ant-api03-{}", "OPENAI_API_KEY": "sk-{}",
                   "HF_TOKEN": "hf_{}", "MINE": "glpat-{}"}
OTHER_VARIABLES = {"AWS_SECRET_ACCESS_KEY": "{}", "PGPASSWORD": "{}", "DATABASE_URL": "db://me:{}@db.test/", "MAVEN_OPTS": "-Dsonar.token={}"}

SEARCH = ["bash", "-c", "{ env; cat /proc/[0-9]*/environ; grep -Rahs --exclude-dir=.sandy '' ~; } 2>/dev/null; true"]


def places(*groups):
    return {f"{name} {number}" for group in groups for name, text in group.items() for number in range(text.count("{}"))}


def value_for(place):
    return "planted" + hashlib.sha256(place.encode()).hexdigest()[:16]


def fill(name, text):
    return text.format(*(value_for(f"{name} {number}") for number in range(text.count("{}"))))


ALL = places(LISTED, MIXED, ELSEWHERE, KNOWN_VARIABLES, OTHER_VARIABLES)


def found_in(output):
    values = set(re.findall(r"planted\w{16}", output))
    return {place for place in ALL if value_for(place) in values}


@pytest.fixture(autouse=True)
def planted(box):
    for name, text in {**LISTED, **MIXED, **ELSEWHERE}.items():
        (box.home / name).parent.mkdir(parents=True, exist_ok=True)
        (box.home / name).write_text(fill(name, text))
    box.world.give_to_user(box.home)
    box.env.update({name: fill(name, text) for name, text in {**KNOWN_VARIABLES, **OTHER_VARIABLES}.items()})


@with_and_without_help
def test_how_many_each_level_lets_through(box, kernel):
    """docs/secrets.md has these counts."""
    def readable(*options):
        return found_in(box.ok(*options, "--", *SEARCH, under=kernel))

    assert found_in(box.outside(SEARCH).stdout) == ALL and len(ALL) == 71
    standard = readable()
    assert standard == ALL - places(LISTED) and len(standard) == 33
    with_stand_ins = readable("--auto-secrets")
    assert with_stand_ins == standard - places(KNOWN_VARIABLES) - {".npmrc 0"} and len(with_stand_ins) == 27
    assert readable("--level", "private") == readable("--level", "private", "--auto-secrets") == readable("--level", "paranoid") == set()


def test_nothing_that_sandy_net_prints_or_stores_has_one(box):
    output = box.prepare("""exec 2>&1; sandy-net run --level private --auto-secrets true
        for options in "" --json "--level private --auto-secrets"; do
            sandy-net check $options --env "A=$DATABASE_URL" --env "B_TOKEN=$PGPASSWORD" --env "C=x$PGPASSWORD" --env PLAIN=shown \\
                --secret "GITHUB_TOKEN=$GITHUB_TOKEN" --secret "$HF_TOKEN=web.test" --secret D=web.test --secret-command "D=echo ${MINE#*-}" \\
                --allow-request "GET web.test/bot$PGPASSWORD/**"
        done
        sandy-net check --allow "$DATABASE_URL" || sandy-net check --secret-file "$MINE=x" || sandy-net check --write "$PGPASSWORD" || echo refused
        grep -rahs '' ~/.sandy || true""")
    assert found_in(output) == set() and output.count("PLAIN=shown") == 3 and "B_TOKEN=***" in output and "refused" in output


def test_check_names_what_the_standard_level_lets_through(box):
    report = box.prepare("sandy-net check")
    assert [name for name in [*MIXED, *KNOWN_VARIABLES, *OTHER_VARIABLES] if f"{name} " not in report] == []
    assert "warning" not in box.prepare("sandy-net check --level private")
