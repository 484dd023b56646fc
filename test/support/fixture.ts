import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { diskHost } from '../../src/loader/hosts/disk.js';
import { runNeeded, skipOnWindows } from './needs.js';

export const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(PACKAGE, 'dist', 'cli.cjs');

/** A host that hides everything except `top`, its contents and its ancestors. */
function confinedTo(top) {
  const visible = (path) => `${path}${sep}`.startsWith(top + sep) || top.startsWith(path);
  return { ...diskHost, lstat: (path) => (visible(path) ? diskHost.lstat(path) : undefined) };
}

/**
 * Writes a path-to-text map to a temporary machine. Paths start at the project; `~/` is home and `%/` the managed
 * folder. A value is a text, bytes, `{ link }` or `{ json }`.
 */
export function fixture(files = {}) {
  const top = realpathSync.native(mkdtempSync(join(tmpdir(), 'briefed-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true, maxRetries: 3 }));
  const [cwd, home, managedDir, data] = ['repo', 'home', 'managed', 'data'].map((name) => join(top, name));
  const path = (name) => {
    if (name.startsWith('~/')) return join(home, name.slice(2));
    return name.startsWith('%/') ? join(managedDir, name.slice(2)) : join(cwd, name);
  };
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      if (Object.hasOwn(content, 'link')) {
        skipOnWindows('Windows needs a privilege to make a symlink');
        symlinkSync(content.link, path(name));
      } else writeFileSync(path(name), content.json ? JSON.stringify(content.json, null, 2) : content);
    }
  };
  for (const folder of [cwd, home]) mkdirSync(folder);
  write(files);

  const author = {
    GIT_AUTHOR_NAME: 'dev',
    GIT_AUTHOR_EMAIL: 'dev@example.com',
    GIT_COMMITTER_NAME: 'dev',
    GIT_COMMITTER_EMAIL: 'dev@example.com',
  };
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    BRIEFED_HOME: data,
    BRIEFED_MANAGED_DIR: managedDir,
    GIT_CONFIG_NOSYSTEM: '1',
    ...author,
  };
  return {
    top,
    cwd,
    home,
    data,
    env,
    path,
    write,
    /** The library's options for this machine. */
    options: (more = {}) => ({
      cwd,
      ...more,
      machine: { host: confinedTo(top), home, managedDir, env: more.env ?? {} },
    }),
    /** The inverse of `path`. */
    name: (absolute) => {
      const from = (folder) => relative(folder, absolute).replaceAll(sep, '/');
      if (absolute.startsWith(home)) return `~/${from(home)}`;
      return absolute.startsWith(managedDir) ? `%/${from(managedDir)}` : from(cwd);
    },
    run: (args, more = {}) =>
      spawnSync(process.execPath, [CLI, ...args], {
        cwd,
        encoding: 'utf8',
        maxBuffer: 1 << 28,
        ...more,
        env: { ...env, ...more.env },
      }),
    git: (...args) => runNeeded('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim(),
  };
}

export const scoped = (pattern, text = 'A rule.') => `---\npaths:\n  - ${JSON.stringify(pattern)}\n---\n${text}\n`;
