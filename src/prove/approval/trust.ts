import { join } from 'node:path';
import { MACHINE_CONFIG_NAME, type MachineConfig, machineConfigSchema } from '../../base/config/machine-config.js';
import { parseConfig } from '../../base/config/parse.js';
import { effectivePolicy, effectiveScope, type Policy } from '../../base/config/policy.js';
import { BriefedError } from '../../base/errors.js';
import { managedDir } from '../../base/folders.js';
import type { HostFiles } from '../../loader/host-files.js';
import type { LoaderNote } from '../../loader/types.js';
import type { CollectorWaiver } from '../waiver/collector-waiver.js';
import { canonicalText } from './format.js';

/** A user's trust files are in the data folder, and an organisation's are in `managedTrustDir`. */
export const TRUST_FILES = {
  /** OpenSSH's format. */
  signers: 'allowed_signers',
  /** Public keys, one on each line. A key may be followed by `since=TIME`. */
  revoked: 'revoked_keys',
  /** On each line a manifest's SHA-256, and the time from which it authorises nothing. */
  retired: 'retired_manifests',
} as const;

/** The signers and policy that this machine trusts. None of it comes from a repository. */
export interface Trust {
  /** The texts of `allowed_signers` and `revoked_keys`. */
  signers: string;
  revoked: string;
  /** The time of retirement, by manifest hash. */
  retired: Record<string, string>;
  /** When signatures were first recorded, by their hashes. A revocation with a time spares the earlier ones. */
  signaturesSeen?: Record<string, string>;
  /** In a machine's copy of its collector's trust: what has been waived there in the machine's sessions. */
  collectorWaivers?: CollectorWaiver[];
  signersPath: string;
  policy: Policy;
  /** The patterns of the projects that audits leave out. Absent if there are none. */
  outOfScope?: string[];
}

export function isRetired({ retired }: Trust, sha256: string, at: string): boolean {
  const since = retired[sha256];
  return since !== undefined && since <= at;
}

export function managedTrustDir(managedFolder: string): string {
  return join(managedFolder, 'briefed');
}

/** The managed folder that an audit uses. `$BRIEFED_MANAGED_DIR` cannot replace an organisation's real trust folder. */
export function enforcedManagedDir(files: HostFiles): { managedDir: string; notes: LoaderNote[] } {
  const real = managedDir({});
  const requested = managedDir(process.env);
  if (real === requested) return { managedDir: real, notes: [] };
  const folder = managedTrustDir(real);
  const exists = files.stat(folder) !== undefined || files.isLink(folder);
  // A folder that cannot be opened may hold anything.
  const isUnreadable = [...files.unreadable.keys()].some((path) => join(folder, '/').startsWith(join(path, '/')));
  if (!exists && !isUnreadable) return { managedDir: requested, notes: [] };
  return { managedDir: real, notes: [{ message: `BRIEFED_MANAGED_DIR is ignored, as this machine has ${folder}.` }] };
}

/** Returns undefined only for a missing file. An unreadable one throws, because it might revoke a key. */
export function readTrustFile(files: HostFiles, path: string): string | undefined {
  const text = files.read(path);
  const [cause] = [...files.unreadable].filter(([each]) => path.startsWith(each)).map(([, code]) => code);
  if (text === undefined && (cause || files.stat(path) || files.isLink(path)))
    throw new BriefedError('file-access', `${path} cannot be read${cause ? ` (${cause})` : ''}.`);
  return text && canonicalText(text);
}

export function readMachineConfig(files: HostFiles, folder: string): MachineConfig | undefined {
  const path = join(folder, MACHINE_CONFIG_NAME);
  const text = readTrustFile(files, path);
  return text === undefined ? undefined : parseConfig(machineConfigSchema, text, path);
}

function parseRetiredList(text: string, path: string): [string, string][] {
  return text.split('\n').flatMap((line, index): [string, string][] => {
    if (/^\s*(?:#|$)/.test(line)) return [];
    const [, sha256, written = '1970'] = /^\s*([0-9a-f]{64})(?:\s+([^\s#]+))?\s*(?:#|$)/i.exec(line) ?? [];
    const time = new Date(written).toJSON();
    if (!sha256 || !time)
      throw new BriefedError('invalid-config', `${path}:${index + 1}: a line must be a SHA-256 and a time.`);
    return [[sha256.toLowerCase(), time]];
  });
}

/** If a manifest is retired more than once, the earliest time counts. */
export function earliestRetirements(retired: [sha256: string, since: string][]): Trust['retired'] {
  return Object.fromEntries(retired.toSorted(([, a], [, b]) => (a < b ? 1 : -1)));
}

export function retirementTimes(lists: { path: string; text: string }[]): Trust['retired'] {
  return earliestRetirements(lists.flatMap(({ text, path }) => parseRetiredList(text, path)));
}

/**
 * If the organisation lists signers, the user's are ignored. Revocations and retirements count from both.
 * @param isManaged Apply the organisation's default policy even if it has no trust files. A managed gate sets this.
 */
export function readTrust(files: HostFiles, places: { data: string; managedDir: string }, isManaged = false): Trust {
  const managedFolder = managedTrustDir(places.managedDir);
  const readBoth = (name: string): { path: string; text: string }[] =>
    [join(managedFolder, name), join(places.data, name)].map((path) => ({
      path,
      text: readTrustFile(files, path) ?? '',
    }));
  const managedSigners = readTrustFile(files, join(managedFolder, TRUST_FILES.signers));
  const signersPath = join(managedSigners === undefined ? places.data : managedFolder, TRUST_FILES.signers);
  const organisation = readMachineConfig(files, managedFolder);
  const user = readMachineConfig(files, places.data);
  const isGoverned = isManaged || managedSigners !== undefined || organisation !== undefined;
  const managedPolicy = isGoverned ? (organisation?.policy ?? {}) : undefined;
  return {
    signers: managedSigners ?? readTrustFile(files, signersPath) ?? '',
    signersPath,
    revoked: readBoth(TRUST_FILES.revoked)
      .map(({ text }) => text)
      .join('\n')
      .trim(),
    retired: retirementTimes(readBoth(TRUST_FILES.retired)),
    policy: effectivePolicy(managedPolicy, user?.policy),
    ...effectiveScope(managedPolicy, user?.policy),
  };
}
