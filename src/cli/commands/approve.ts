import { basename, dirname, join, resolve } from 'node:path';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { isInside } from '../../base/paths.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { spelledFrom } from '../../loader/windows-paths.js';
import { changesBetween, textsOfChange } from '../../prove/approval/changes.js';
import type { Approval } from '../../prove/approval/judge.js';
import { LockFile } from '../../prove/approval/lock-file.js';
import type { ApproveFlags } from '../declare/prove.js';
import { resolveFileArgument } from '../input.js';
import { confirm } from '../terminal/confirm.js';
import type { Screen } from '../terminal/layout.js';
import { printJson, printLines, screenFor } from '../terminal/output.js';
import { manifestVerifiedView, manifestWrittenView, reviewView } from '../views/approve.js';

function manifestStatusJson({ path, scope, project }: LockFile, approval: Approval | undefined): object {
  const { sha256, standing = 'missing', signer, fault } = approval ?? {};
  return { schema: 1, lock: path, scope, project, sha256, standing, signer, fault };
}

function verifyManifest(lock: LockFile, { signed, json }: ApproveFlags, screen: Screen): void {
  const proposal = lock.propose([], true);
  const { leftOut, unchecked = [] } = proposal;
  const changes = changesBetween(lock.entries, proposal.entries);
  const approval = lock.approval();
  const isCurrent = lock.matches(proposal) && !leftOut.some(({ cause }) => cause === 'changed');
  const ok = isCurrent && (signed ? approval?.standing === 'signed' : approval?.standing !== 'void');
  if (json) printJson({ ...manifestStatusJson(lock, approval), ok, changes, leftOut, unchecked });
  else printLines(manifestVerifiedView(lock, { isCurrent, ok, approval, changes, leftOut, unchecked }, screen));
  if (!ok) process.exitCode = 1;
}

/**
 * Resolves the symlinks that lead to the project's root. Links inside the project keep their names, because Claude Code
 * reports a file under the path that it was reached by.
 */
function withRealRoot(lock: LockFile, path: string): string {
  const { files, root } = lock.context;
  if (isInside(path, root) || dirname(path) === path) return spelledFrom(root, path);
  return files.realPath(path) === root ? root : join(withRealRoot(lock, dirname(path)), basename(path));
}

export async function run(files: string[], flags: ApproveFlags): Promise<void> {
  const scope = (['user', 'managed'] as const).find((name) => flags[name]) ?? 'project';
  const lock = new LockFile(thisMachine(), resolve(flags.dir), scope);
  const screen = screenFor({ ...lock.context, cwd: lock.context.files.realPathSoFar(resolve('.')) });
  if (flags.verify && files.length > 0)
    throw invalidArgument('--verify checks the whole manifest, and takes no files.');
  if (flags.verify) return verifyManifest(lock, flags, screen);
  if (flags.json && !flags.yes) throw invalidArgument('--json shows nothing to review. Add --verify or --yes.');
  if (lock.manifest === 'a newer briefed wrote it')
    throw new BriefedError('newer-format', `A newer briefed wrote ${lock.path}. Update briefed.`);
  const key = flags.key === undefined ? undefined : resolve(flags.key);
  if (key && !lock.context.files.stat(key)?.kind.match(/file|other/))
    throw invalidArgument("--key does not name a file. Give the key's path, not its text.");

  const toPath = (file: string): string => withRealRoot(lock, resolveFileArgument(file, flags.dir));
  const named = files.map(toPath);
  const request = { ...flags, drop: flags.drop?.map(toPath) };
  // Signing a manifest that `--verify` accepts must not add anything to it.
  const unchanged = key && named.length === 0 ? lock.propose([], true, request) : undefined;
  const proposal = unchanged && lock.matches(unchanged) ? unchanged : lock.propose(named, false, request);
  const changes = changesBetween(key ? lock.signedEntries : lock.entries, proposal.entries);
  if (!flags.json) {
    const reviewed = changes.map((change) => ({ ...change, texts: textsOfChange(lock, proposal, change) }));
    printLines(reviewView(lock, reviewed, proposal, screen));
  }
  if (!flags.yes && (key || proposal.text !== lock.onDisk?.text))
    await confirm(key ? 'Approve and sign?' : 'Approve?', 'Nothing was written');

  const approval = lock.approval(lock.write(proposal, key));
  const { leftOut, unchecked = [] } = proposal;
  if (flags.json) printJson({ ...manifestStatusJson(lock, approval), changes, leftOut, unchecked });
  else printLines(['', ...manifestWrittenView(lock, approval, key !== undefined, screen)]);
}
