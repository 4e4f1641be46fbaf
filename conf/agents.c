#include "conf/agents.h"

#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define ANTHROPIC_VARIABLES "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL"
#define OPENAI_VARIABLES "OPENAI_API_KEY OPENAI_BASE_URL"

static const struct agent claude = {
    .name = "claude",
    .allow = "@anthropic",
    .variables = ANTHROPIC_VARIABLES " CLAUDE_CODE_OAUTH_TOKEN",
    .login_variables = "CLAUDE_SECURESTORAGE_CONFIG_DIR ANTHROPIC_CONFIG_DIR",
    .transcripts = "projects",
    .keys = {.name = ".claude.json",
             .is_in_home = true,
             .settings = "mcpServers projects/*/mcpServers",
             .records = "theme editorMode verbose autoUpdates autoCompactEnabled diffTool "
                        "preferredNotifChannel hasCompletedOnboarding projects/*/allowedTools "
                        "projects/*/hasTrustDialogAccepted projects/*/disabledMcpServers "
                        "projects/*/enabledMcpServers projects/*/enabledMcpjsonServers "
                        "projects/*/disabledMcpjsonServers "
                        "projects/*/hasClaudeMdExternalIncludesApproved",
             .login = "oauthAccount primaryApiKey customApiKeyResponses hasCompletedOnboarding"},
    .folders = {{
        .in_home = ".claude",
        .variable = "CLAUDE_CONFIG_DIR",
        .below = "",
        .settings = "settings*.json keybindings.json *.md agents commands hooks output-styles "
                    "rules scripts skills themes workflows",
        .records = "plugins/installed_plugins.json plugins/known_marketplaces.json "
                   "projects/%/memory",
        .installed = "local plugins/cache/*/* plugins/marketplaces/*",
        .logins = ".credentials.json",
        .state = ".claude.json* .credentials.json* agent-memory backups cache daemon* debug "
                 "file-history history.jsonl ide image-cache jobs logs paste-cache plans projects "
                 "session-env sessions shell-snapshots skills/synced stats* tasks teams telemetry "
                 "todos transcripts uploads usage-data",
    }},
};

static const struct agent codex = {
    .name = "codex",
    .allow = "@openai",
    .variables = OPENAI_VARIABLES " CODEX_API_KEY",
    .also_reads = ".agents",
    .transcripts = "sessions archived_sessions",
    .folders = {{
        .in_home = ".codex",
        .variable = "CODEX_HOME",
        .below = "",
        .settings = "*.toml *.md .env hooks.json agents hooks prompts rules skills themes",
        .installed = "packages/standalone packages/app-server-daemon/releases/* plugins/cache/*/*",
        .logins = "auth.json .credentials.json",
        .state = "*.jsonl *.sqlite* app-server-* packages/app-server-daemon "
                 ".credentials.json .tmp archived_sessions auth.json* cache log "
                 "memories secrets sessions shell_snapshots skills/.system sqlite tmp worktrees",
    }},
};

static const struct agent gemini = {
    .name = "gemini",
    .allow = "@gemini",
    .variables = "GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL",
    .also_reads = ".agents",
    .keys = {.name = "settings.json", .login = "security/auth/selectedType"},
    .folders = {{
        .in_home = ".gemini",
        .variable = "GEMINI_CLI_HOME",
        .below = ".gemini",
        .settings = "settings.json keybindings.json mcp-server-enablement.json *.md .env agents "
                    "commands hooks policies skills",
        .records = "trustedFolders.json trusted_hooks.json",
        .installed = "extensions/*",
        .logins = "oauth_creds.json google_accounts.json gemini-credentials.json "
                  "mcp-oauth-tokens.json",
        .state = "*-credentials.json *-tokens*.json antigravity* google_accounts.json history "
                 "oauth_creds.json projects.json tmp",
    }},
};

static const struct agent opencode = {
    .name = "opencode",
    .allow = "@opencode,@anthropic,@openai,@gemini",
    .variables = "OPENCODE_API_KEY " ANTHROPIC_VARIABLES " " OPENAI_VARIABLES
                 " GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY",
    .also_reads = ".agents .claude/CLAUDE.md .claude/skills",
    .folders = {{
                    .in_home = ".config/opencode",
                    .variable = "XDG_CONFIG_HOME",
                    .below = "opencode",
                    .settings = "config.json opencode.json opencode.jsonc tui.json tui.jsonc *.md "
                                "agent agents command commands mode modes plugin plugins skill "
                                "skills themes tool tools",
                    .records = "package.json package-lock.json bun.lock",
                    .installed = "node_modules",
                },
                {
                    .in_home = ".local/share/opencode",
                    .variable = "XDG_DATA_HOME",
                    .below = "opencode",
                    .installed = "bin",
                    .logins = "auth.json mcp-auth.json",
                    .state = "*",
                },
                {
                    .in_home = ".local/state/opencode",
                    .variable = "XDG_STATE_HOME",
                    .below = "opencode",
                    .records = "kv.json model.json",
                    .state = "*",
                }},
};

const struct agent *const agents_all[] = {&claude, &codex, &gemini, &opencode, NULL};

const struct agent *agent_find(const char *name, struct error *err)
{
    error_set(err, "unknown agent '%s'; known are:", name);
    for (size_t i = 0; agents_all[i]; i++) {
        if (!strcmp(agents_all[i]->name, name))
            return agents_all[i];
        text_append(err->text, sizeof err->text, " %s", agents_all[i]->name);
    }
    return NULL;
}

bool agent_list_next(const char **list, char *word)
{
    struct span rest = span_of(*list ? *list : "");
    struct span found;
    if (!span_next_word(&rest, " ", &found))
        return false;
    *list = found.data + found.length;
    return text_format(word, PATH_MAX, "%.*s", (int)found.length, found.data);
}

bool agent_list_covers(const char *list, const char *path)
{
    for (char glob[PATH_MAX]; agent_list_next(&list, glob);)
        if (!fnmatch(glob, path, FNM_PATHNAME | FNM_LEADING_DIR))
            return true;
    return false;
}

/* JavaScript counts a character beyond the first 65,536 as two. */
void agent_project_slug(const char *workspace, char *slug)
{
    for (struct span rest = span_of(workspace); rest.length;) {
        uint32_t character = 0;
        size_t length = utf8_decode(rest, &character);
        *slug++ = (char)(length == 1 && isalnum((int)character) ? character : '-');
        if (character > UINT16_MAX)
            *slug++ = '-';
        rest = span_from(rest, length ? length : 1);
    }
    *slug = '\0';
}
