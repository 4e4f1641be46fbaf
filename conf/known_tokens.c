#include "conf/known_tokens.h"

#include <string.h>

const struct known_token known_tokens[] = {
    {"GITHUB_TOKEN GH_TOKEN", "ghp_ gho_ ghu_ ghs_ github_pat_",
     .hosts = "github.com api.github.com uploads.github.com codeload.github.com *.pkg.github.com "
              "raw.githubusercontent.com api.githubcopilot.com ghcr.io"},
    {"GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN", .url_variable = "GH_HOST"},
    {"GITLAB_TOKEN GITLAB_ACCESS_TOKEN GL_TOKEN", "glpat-", "gitlab.com registry.gitlab.com",
     .url_variable = "GITLAB_HOST"},
    {"NPM_TOKEN NODE_AUTH_TOKEN", "npm_", .hosts = "registry.npmjs.org registry.yarnpkg.com"},
    {"UV_PUBLISH_TOKEN PYPI_TOKEN POETRY_PYPI_TOKEN_PYPI", "pypi-", .hosts = "upload.pypi.org"},
    {"CARGO_REGISTRY_TOKEN", .hosts = "crates.io"},
    {"ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-",
     "api.anthropic.com mcp-proxy.anthropic.com", "ANTHROPIC_BASE_URL", "claude opencode"},
    {"OPENAI_API_KEY CODEX_API_KEY", "sk-proj- sk-svcacct-", "api.openai.com chatgpt.com",
     "OPENAI_BASE_URL", "codex opencode"},
    {"AZURE_OPENAI_API_KEY", .url_variable = "AZURE_OPENAI_ENDPOINT"},
    {"GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY", NULL,
     "generativelanguage.googleapis.com aiplatform.googleapis.com", "GOOGLE_GEMINI_BASE_URL",
     "gemini opencode"},
    {"HF_TOKEN HUGGING_FACE_HUB_TOKEN", "hf_", "huggingface.co router.huggingface.co",
     .url_variable = "HF_ENDPOINT"},
    {"OPENROUTER_API_KEY", "sk-or-", "openrouter.ai", .agents = "opencode"},
    {"OPENCODE_API_KEY", .hosts = "opencode.ai", .agents = "opencode"},
    {"MISTRAL_API_KEY", .hosts = "api.mistral.ai"},
    {"GROQ_API_KEY", "gsk_", .hosts = "api.groq.com"},
    {"DEEPSEEK_API_KEY", .hosts = "api.deepseek.com"},
    {"XAI_API_KEY", "xai-", .hosts = "api.x.ai"},
    {"REPLICATE_API_TOKEN", "r8_", .hosts = "api.replicate.com"},
    {"CLOUDFLARE_API_TOKEN", .hosts = "api.cloudflare.com"},
    {"DIGITALOCEAN_ACCESS_TOKEN DIGITALOCEAN_TOKEN", "dop_v1_", .hosts = "api.digitalocean.com"},
    {"VERCEL_TOKEN", .hosts = "api.vercel.com"},
    {"NETLIFY_AUTH_TOKEN", "nfp_", .hosts = "api.netlify.com"},
    {"SENTRY_AUTH_TOKEN", "sntrys_ sntryu_", "sentry.io us.sentry.io de.sentry.io",
     .url_variable = "SENTRY_URL"},
    {"SLACK_BOT_TOKEN SLACK_TOKEN", "xoxb- xoxp-", .hosts = "slack.com"},
    {"STRIPE_API_KEY STRIPE_SECRET_KEY", .hosts = "api.stripe.com files.stripe.com"},
    {"LINEAR_API_KEY", "lin_api_", .hosts = "api.linear.app"},
    {0},
};

/* These are signed with, or shared by several services, so they name no host. */
static const char other_prefixes[] = "AKIA ASIA AIza ya29. eyJ SG. sk- sk_live_ sk_test_ rk_live_ "
                                     "ghr_ glrt- gldt- xoxa- xapp- hvs. dckr_pat_ rubygems_ "
                                     "AGE-SECRET-KEY-";

static size_t find_prefix(const char *list, struct span value)
{
    struct span word;
    for (struct span rest = span_of(list ? list : ""); span_next_word(&rest, " ", &word);)
        if (word.length <= value.length && !memcmp(word.data, value.data, word.length))
            return word.length;
    return 0;
}

const struct known_token *known_token_named(struct span variable)
{
    struct span word;
    for (const struct known_token *token = known_tokens; token->variables; token++)
        for (struct span rest = span_of(token->variables); span_next_word(&rest, " ", &word);)
            if (word.length == variable.length && !memcmp(word.data, variable.data, word.length))
                return token;
    return NULL;
}

const struct known_token *known_token_starting(struct span value)
{
    for (const struct known_token *token = known_tokens; token->variables; token++)
        if (find_prefix(token->prefixes, value))
            return token;
    return NULL;
}

size_t known_token_prefix_length(struct span value)
{
    const struct known_token *token = known_token_starting(value);
    return find_prefix(token ? token->prefixes : other_prefixes, value);
}
