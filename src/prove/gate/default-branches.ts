import { join } from 'node:path';

/** The branch that `origin` names as its default. `main` and `master` always count as default branches too. */
export function defaultBranches(commonDir: string, read: (path: string) => string | undefined): string[] {
  const originHead = read(join(commonDir, 'refs/remotes/origin/HEAD')) ?? '';
  const named = /^ref: refs\/remotes\/origin\/(.+)/.exec(originHead)?.[1];
  return [...(named === undefined ? [] : [named]), 'main', 'master'];
}
