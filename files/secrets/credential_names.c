#include "files/secrets/credential_names.h"

#include <stddef.h>

/* clang-format off */
const char *const credential_names[] = {
    /* Keys and password stores */
    ".ssh", ".gnupg", ".password-store", ".netrc", ".authinfo", ".config/op", ".op", ".config/sops",
    ".config/age", ".config/Bitwarden", ".config/1Password", ".config/rbw", ".local/share/gopass",
    ".local/share/keyrings", ".local/share/kwalletd", ".local/share/python_keyring", ".pki",
    ".local/share/pki", ".Xauthority", ".vault-token", ".doppler", ".infisical", ".sandy",
    /* Code hosts */
    ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli", ".config/hub",
    ".config/tea", ".config/graphite", ".circleci/cli.yml", ".travis/config.yml", ".sentryclirc",
    ".config/configstore/snyk.json",
    /* Clouds */
    ".aws", ".azure", ".config/gcloud", ".gsutil", ".boto", ".s3cfg", ".mc", ".oci", ".aliyun",
    ".bluemix", ".config/doctl", ".config/hcloud", ".config/linode-cli", ".config/scw",
    ".config/openstack", ".config/rclone", ".terraform.d/credentials.tfrc.json", ".terraformrc",
    ".pulumi/credentials.json", ".kube", ".config/argocd", ".config/helm/registry",
    ".config/helm/repositories.yaml", ".docker/config.json", ".config/containers/auth.json",
    ".fly/config.yml", ".railway/config.json", ".config/netlify", ".netlify/config.json",
    ".local/share/com.vercel.cli", ".config/.wrangler/config", ".wrangler/config", ".cloudflared",
    ".config/configstore/firebase-tools.json", ".supabase/access-token", ".config/stripe",
    ".config/ngrok", ".ngrok2", ".expo/state.json",
    /* Package registries */
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
    ".local/share/gem/credentials", ".pypirc", ".config/pypoetry/auth.toml",
    ".local/share/uv/credentials", ".composer/auth.json", ".config/composer/auth.json",
    ".m2/settings-security.xml", ".sbt/.credentials", ".ivy2/.credentials", ".hex/hex.config",
    ".config/dart/pub-credentials.json", ".jfrog", ".config/cachix",
    /* Databases, data and mail */
    ".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".dbt/profiles.yml", ".databrickscfg",
    ".snowflake", ".snowsql/config", ".local/share/DBeaverData", ".kaggle", ".config/kaggle",
    ".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token",
    ".modal.toml", ".msmtprc", ".mbsyncrc",
    /* Agents and editors */
    ".claude", ".claude.json*", ".codex", ".gemini", ".qwen", ".local/share/opencode",
    ".local/state/opencode", ".copilot", ".config/github-copilot", ".config/cursor",
    ".cursor/chats", ".cursor/projects", ".cursor/mcp.json", ".codeium", ".continue", ".cline",
    ".aider", ".aider.conf.yml", ".config/goose", ".local/share/goose", ".local/share/amp",
    ".local/share/amazon-q", ".config/io.datasette.llm", ".ollama/id_ed25519", ".config/Claude",
    ".config/anthropic",
    ".config/Code", ".config/Cursor", ".config/VSCodium", ".config/Windsurf", ".vscode-server/data",
    /* Browsers and chat */
    ".mozilla", ".config/mozilla", ".librewolf", ".thunderbird", ".config/google-chrome",
    ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi",
    ".config/opera", "snap/firefox", "snap/chromium", ".var/app", ".config/Slack",
    ".config/discord", ".config/Signal",
    NULL,
};

const char *const history_names[] = {
    ".*history*", ".histfile", ".dbshell", ".lesshst", ".viminfo", ".local/share/fish/fish_history",
    ".local/share/atuin", ".local/share/mcfly", ".local/share/powershell/PSReadLine",
    ".config/nushell/history.txt", ".config/nushell/history.sqlite3", ".config/zsh/.zsh_history",
    ".local/state/zsh/history", ".local/state/bash/history", ".zsh_sessions", ".bash_sessions",
    ".ipython/profile_default/history.sqlite", ".config/pgcli/history", ".mongodb/mongosh",
    NULL,
};
/* clang-format on */
