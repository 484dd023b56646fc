import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

// The recorder runs this on every event, so it uses the file system directly and starts no git.

export interface Place {
  /** The `origin` remote as host and path, else git's common directory, else the folder. */
  project: string;
  /** The worktree's root, else the folder. */
  root: string;
  /** Git's common directory, which names the project for as long as it has no `origin`. */
  commonDir?: string;
}

function textOf(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

/** A remote's lower-case host and path, without scheme, user, port or `.git`. Undefined for a local one. */
export function projectOfRemote(url: string): string | undefined {
  const match = url.includes('://')
    ? /^(?!file:)[^:]+:\/\/(?:[^/]*@)?(\[[^\]]*\]|[^/:]+)(?::\d*)?\/([^?#]*)/i.exec(url)
    : /^(?:[^/]*@)?(\[[^\]]*\]|[^/\\:]{2,}):(.*)/.exec(url);
  const [, host, path = ''] = match ?? [];
  return host && `${host}/${path.replace(/^\/+|(?:\.git)?\/*$/gi, '')}`.toLowerCase();
}

function originIn(config: string): string | undefined {
  let inOrigin = false;
  for (const line of config.split('\n')) {
    const [, section, rest = line] = /^\s*\[([^\]]*)\](.*)/s.exec(line) ?? [];
    if (section !== undefined) inOrigin = /^remote(?:\s+"origin"|\.origin)$/i.test(section.trim());
    const url = inOrigin && /^\s*url\s*=\s*"?([^"\s;]+)/i.exec(rest)?.[1];
    if (url) return url;
  }
  return undefined;
}

/** The root of the worktree that a folder is in. */
export function worktreeOf(cwd: string): string | undefined {
  let root = cwd;
  for (; !existsSync(join(root, '.git')); root = dirname(root)) {
    if (root === dirname(root)) return undefined;
  }
  return root;
}

/** The project that a folder belongs to. The folder may be gone, as a removed worktree's is. */
export function placeOf(cwd: string): Place {
  const root = worktreeOf(cwd);
  if (root === undefined) return { project: cwd, root: cwd };
  const pointer = /^gitdir:\s*(.+)/.exec(textOf(join(root, '.git')) ?? '')?.[1];
  const gitDir = resolve(root, pointer?.trim() ?? '.git');
  const commonDir = resolve(gitDir, (pointer && textOf(join(gitDir, 'commondir'))?.trim()) || '.');
  const origin = originIn(textOf(join(commonDir, 'config')) ?? '');
  return { project: (origin && projectOfRemote(origin)) || commonDir, root, commonDir };
}
