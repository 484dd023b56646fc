import { mkdirSync, realpathSync } from 'node:fs';
import { replaceFile } from '../../base/disk.js';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { dataDir } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { HostFiles } from '../../loader/host-files.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { readTrust } from '../../prove/approval/trust.js';
import {
  type GateOverride,
  MAX_OVERRIDE_MINUTES,
  overridePath,
  removeOverride,
  writeOverrideMarker,
} from '../../prove/gate/override.js';
import type { OverrideFlags } from '../declare/prove.js';
import { printLines } from '../terminal/output.js';
import { printable } from '../terminal/text.js';

/** Replaces the stored override. Without a new one, it only removes the stored one. */
function saveOverride(data: string, override?: GateOverride): void {
  try {
    removeOverride(data);
    if (!override) return;
    try {
      mkdirSync(data, { recursive: true, mode: 0o700 });
      replaceFile(overridePath(data), `${JSON.stringify(override)}\n`, 0o600);
    } catch {
      // The disk may be too full for a file with content.
      writeOverrideMarker(data, override);
    }
  } catch (error) {
    throw new BriefedError(
      'file-access',
      `The override was not ${override ? 'set' : 'ended'}, because ${data} cannot be written (${causeOf(error)}). ` +
        'Delete a file on that disk or make the folder writable, and run this again.',
    );
  }
}

export function run(words: string[], flags: OverrideFlags): void {
  const { host, home, env, managedDir } = thisMachine();
  const data = dataDir(home, env);
  if (flags.end) {
    saveOverride(data);
    printLines(['No override is in force now.']);
    return;
  }
  const reason = words.join(' ').trim();
  const minutes = Number(flags.minutes);
  if (env.CLAUDECODE)
    throw new BriefedError('refused', 'Only a person may set an override. Run this in a terminal outside Claude Code.');
  if (!reason || reason.length > 1000)
    throw invalidArgument('Give a reason of at most 1,000 characters, as in: briefed override "incident 42".');
  if (!(minutes > 0 && minutes <= MAX_OVERRIDE_MINUTES))
    throw invalidArgument(`--minutes must be a number from 1 to ${MAX_OVERRIDE_MINUTES}.`);
  if (readTrust(new HostFiles(host), { data, managedDir }).policy.override === 'refuse')
    throw new BriefedError('refused', 'The policy on this machine does not allow overrides: "override" is "refuse".');
  const { project, commonDir, root } = identifyProject(realpathSync.native('.'));
  const override: GateOverride = { project, reason, until: new Date(Date.now() + minutes * 60_000).toISOString() };
  saveOverride(data, override);
  printLines([
    `The gate is open in ${printable(project === commonDir ? root : project)} for ${minutes} minutes.`,
    'Each use is recorded, and what loads is still a violation in the audit.',
  ]);
}
