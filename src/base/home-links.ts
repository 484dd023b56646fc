import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from './or-undefined.js';
import { isSamePath } from './paths.js';

/** Claude Code reports some of the user's files by their real path. A field is set only if a symlink makes it differ. */
export interface HomeLinks {
  realHome?: string;
  /** The real path of `~/.claude`. */
  realClaudeDir?: string;
}

function linkTarget(path: string): string | undefined {
  const real = orUndefined(() => realpathSync.native(path));
  return isSamePath(real, path) ? undefined : real;
}

/** `CLAUDE_CONFIG_DIR` is ignored, because a repository's settings can set it. */
export function resolveHomeLinks(home: string): HomeLinks {
  return { realHome: linkTarget(home), realClaudeDir: linkTarget(join(home, '.claude')) };
}
