import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { posix, sep } from 'node:path';

export const BUILD_ID_FILE = 'dist/build-id';

/** A hash of everything that the bundles are built from. Many builds share one version number. */
export function buildId() {
  const sources = ['src', 'web', 'scripts/build'].flatMap((top) =>
    readdirSync(top, { recursive: true }).map((path) => posix.join(top, ...path.split(sep))),
  );
  const hash = createHash('sha256');
  for (const path of [...sources.sort(), 'package.json', 'package-lock.json', 'scripts/build.mjs'])
    if (statSync(path).isFile()) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest('hex').slice(0, 16);
}

/** Orders the builds of one version: the time of the commit, or of the build outside git, in seconds since 1970. */
export function buildTime() {
  const { stdout } = spawnSync('git', ['--git-dir=.git', 'log', '-1', '--format=%ct'], { encoding: 'utf8' });
  return Number(stdout) || Math.floor(Date.now() / 1000);
}
