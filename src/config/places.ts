import { resolve } from 'node:path';

type Env = Readonly<Record<string, string | undefined>>;

/** Where Claude Code looks for an organisation's settings and instructions. */
export function managedDir(env: Env, platform: NodeJS.Platform = process.platform): string {
  if (env.BRIEFED_MANAGED_DIR) return resolve(env.BRIEFED_MANAGED_DIR);
  if (platform === 'darwin') return '/Library/Application Support/ClaudeCode';
  return platform === 'win32' ? 'C:\\Program Files\\ClaudeCode' : '/etc/claude-code';
}
