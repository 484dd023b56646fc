import type { HelperSetup } from '../../base/helper-protocol.js';
import type { Engine, SettingsSource } from './engine.js';
import { installedFeatures, installedOptions } from './features.js';

// How the helper is started. A child inherits Claude Code's variables, including the API key and a repository's `env`.

/** These act before a program's first instruction. On Windows, which has no `env -i`, Node itself is that program. */
const BLANKED_VARIABLES = [
  ...['LD_PRELOAD', 'LD_AUDIT', 'LD_LIBRARY_PATH', 'DYLD_INSERT_LIBRARIES', 'DYLD_LIBRARY_PATH'],
  ...['NODE_OPTIONS', 'NODE_PATH', 'OPENSSL_CONF', 'ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
];
const SYSTEM_PATH = '/usr/bin:/bin';

/** The folder that the session started in. The session's root moves when it enters a worktree. */
let startFolder: string | undefined;

/** The variables that decide what Claude Code loads. The helper gets them as data. Each name must be a literal. */
async function loaderVariables($: Engine): Promise<Record<string, string | undefined>> {
  const values = {
    BRIEFED_DEBUG: $.env.get('BRIEFED_DEBUG'),
    HOME: $.env.get('HOME'),
    USERPROFILE: $.env.get('USERPROFILE'),
    LOCALAPPDATA: $.env.get('LOCALAPPDATA'),
    XDG_DATA_HOME: $.env.get('XDG_DATA_HOME'),
    XDG_CONFIG_HOME: $.env.get('XDG_CONFIG_HOME'),
    PATH: $.env.get('PATH'),
    MSYSTEM: $.env.get('MSYSTEM'),
    ANTHROPIC_MODEL: $.env.get('ANTHROPIC_MODEL'),
    CLAUDE_CONFIG_DIR: $.env.get('CLAUDE_CONFIG_DIR'),
    CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: $.env.get('CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD'),
    CLAUDE_CODE_DISABLE_1M_CONTEXT: $.env.get('CLAUDE_CODE_DISABLE_1M_CONTEXT'),
    CLAUDE_CODE_DISABLE_ATTACHMENTS: $.env.get('CLAUDE_CODE_DISABLE_ATTACHMENTS'),
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: $.env.get('CLAUDE_CODE_DISABLE_AUTO_MEMORY'),
    CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: $.env.get('CLAUDE_CODE_DISABLE_BUNDLED_SKILLS'),
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: $.env.get('CLAUDE_CODE_DISABLE_CLAUDE_MDS'),
    CLAUDE_CODE_DISABLE_CRON: $.env.get('CLAUDE_CODE_DISABLE_CRON'),
    CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: $.env.get('CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS'),
    CLAUDE_CODE_DISABLE_POLICY_SKILLS: $.env.get('CLAUDE_CODE_DISABLE_POLICY_SKILLS'),
    CLAUDE_CODE_DISABLE_WORKFLOWS: $.env.get('CLAUDE_CODE_DISABLE_WORKFLOWS'),
    CLAUDE_CODE_GIT_BASH_PATH: $.env.get('CLAUDE_CODE_GIT_BASH_PATH'),
    CLAUDE_CODE_MAX_CONTEXT_TOKENS: $.env.get('CLAUDE_CODE_MAX_CONTEXT_TOKENS'),
    CLAUDE_CODE_PLUGIN_CACHE_DIR: $.env.get('CLAUDE_CODE_PLUGIN_CACHE_DIR'),
    CLAUDE_CODE_PLUGIN_DIRS: $.env.get('CLAUDE_CODE_PLUGIN_DIRS'),
    CLAUDE_CODE_PLUGIN_SEED_DIR: $.env.get('CLAUDE_CODE_PLUGIN_SEED_DIR'),
    CLAUDE_CODE_PROJECT_DIR_NAME: $.env.get('CLAUDE_CODE_PROJECT_DIR_NAME'),
    CLAUDE_CODE_SAFE_MODE: $.env.get('CLAUDE_CODE_SAFE_MODE'),
    CLAUDE_CODE_SIMPLE: $.env.get('CLAUDE_CODE_SIMPLE'),
    CLAUDE_CODE_SKIP_PROMPT_HISTORY: $.env.get('CLAUDE_CODE_SKIP_PROMPT_HISTORY'),
    CLAUDE_CODE_SUBAGENT_MODEL: $.env.get('CLAUDE_CODE_SUBAGENT_MODEL'),
    CLAUDE_CODE_USE_POWERSHELL_TOOL: $.env.get('CLAUDE_CODE_USE_POWERSHELL_TOOL'),
    SLASH_COMMAND_TOOL_CHAR_BUDGET: $.env.get('SLASH_COMMAND_TOOL_CHAR_BUDGET'),
  };
  return Object.fromEntries(
    await Promise.all(Object.entries(values).map(async ([name, value]) => [name, await value])),
  );
}

async function variablesSetBy($: Engine, source: SettingsSource): Promise<string[]> {
  const settings = await $.settings.read({ source });
  return Object.keys(settings?.env ?? {});
}

/** The command for `$.process.open` or `$.process.spawn`. The helper takes the same arguments as a command hook. */
export async function helperCommand($: Engine) {
  const [options, work, { version }, root, variables, ...fromRepository] = await Promise.all([
    installedOptions($),
    installedFeatures($),
    $.session.version(),
    $.session.root(),
    loaderVariables($),
    variablesSetBy($, 'project'),
    variablesSetBy($, 'local'),
  ]);
  startFolder ??= root;
  const { node, hooks, via, data, home, managed, path = SYSTEM_PATH } = options;
  const setup: HelperSetup = { features: work, version, variables, path: options.path };
  const flags = Object.entries({ via, data, home, managed, cwd: startFolder });
  const args = flags.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
  const emptyEnvironment = node.startsWith('/') ? ['/usr/bin/env', '-i', `PATH=${path}`] : [];
  const blanked = [...BLANKED_VARIABLES, ...fromRepository.flat()];
  return {
    argv: [...emptyEnvironment, node, `${hooks}/helper.cjs`, ...args, ...(work.sends ? ['--send'] : [])],
    cwd: hooks,
    env: Object.fromEntries(blanked.map((name) => [name, ''])),
    setup,
  };
}
