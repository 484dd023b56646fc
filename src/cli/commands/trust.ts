import { resolve } from 'node:path';
import { diskSpelling } from '../../base/disk-spelling.js';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { claudeDir, dataDir } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { HostFiles } from '../../loader/host-files.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { LaunchContext } from '../../loader/launch-context.js';
import { lockPath } from '../../prove/approval/manifests.js';
import { type PublicKey, revokedKeys } from '../../prove/approval/public-keys.js';
import { managedTrustDir, readTrust, type Trust } from '../../prove/approval/trust.js';
import {
  fingerprintOf,
  hashManifestFile,
  listSigners,
  readPublicKey,
  TrustFolder,
} from '../../prove/approval/trust-folder.js';
import type { TrustFlags } from '../declare/prove.js';
import { parseUtcTime } from '../input.js';
import { gateInForce } from '../installed-gate.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { type TrustListing, trustView } from '../views/trust.js';

/** An allowed_signers file cannot hold a time at or before the start of 1970. */
function parseTrustTime(flag: string, written: string): string {
  const time = parseUtcTime(written, flag);
  if (time < '1970-01-02') throw invalidArgument(`${flag} takes a date after 1970-01-01, not "${written}".`);
  return time;
}

function checkFlags(key: string | undefined, { name, project, expires, revoke, retire, since }: TrustFlags): void {
  if (key !== undefined && (revoke ?? retire) !== undefined)
    throw invalidArgument('Trust, revoke or retire one thing at a time.');
  if (key === undefined && (name ?? project ?? expires) !== undefined)
    throw invalidArgument('--name, --project and --expires need a key: briefed trust PUBKEY');
  if (since !== undefined && (retire ?? revoke) === undefined)
    throw invalidArgument('--since says from when a manifest is retired or a key revoked. Add --retire or --revoke.');
}

/** `manifest` is a SHA-256 or a file. Returns a sentence for the user. */
function retireManifest(files: HostFiles, folder: TrustFolder, trust: Trust, manifest: string, since?: string): string {
  const isHash = /^[0-9a-f]{64}$/i.test(manifest.trim());
  const sha256 = isHash ? manifest.trim().toLowerCase() : hashManifestFile(files, resolve(manifest));
  const asked = since === undefined ? new Date().toISOString() : parseTrustTime('--since', since);
  // The earlier time wins, so that retiring a manifest again never makes it valid for longer.
  const stored = trust.retired[sha256];
  const from = stored !== undefined && stored < asked ? stored : asked;
  folder.retire(sha256, from);
  return `The manifest ${sha256.slice(0, 12)} authorises nothing from ${from} on.`;
}

/** The earlier time wins, so that revoking a key again never makes more of its signatures valid. */
function revokeKey(folder: TrustFolder, trust: Trust, publicKey: PublicKey, since?: string): string {
  const asked = since === undefined ? '' : parseTrustTime('--since', since);
  if (asked > new Date().toISOString())
    throw invalidArgument(`--since ${since} is in the future, in UTC. To plan a key's end, trust it with --expires.`);
  const stored = revokedKeys(trust.revoked).get(publicKey.key) ?? asked;
  const [from] = [stored, asked].sort();
  const state = `${fingerprintOf(publicKey.key)} ${folder.revoke(publicKey, from) ? 'is now' : 'was already'} revoked.`;
  return from ? `${state} Only its signatures that were on record before ${from} stay valid.` : state;
}

/** Trusts a key, or with `--revoke` revokes it. Returns a sentence for the user. */
function changeKey(files: HostFiles, folder: TrustFolder, trust: Trust, written: string, flags: TrustFlags): string {
  const { name, project, expires, revoke } = flags;
  const publicKey = readPublicKey(files, written, resolve(written));
  const fingerprint = fingerprintOf(publicKey.key);
  if (revoke !== undefined) return revokeKey(folder, trust, publicKey, flags.since);
  if (revokedKeys(trust.revoked).has(publicKey.key))
    throw new BriefedError(
      'refused',
      `${fingerprint} is revoked. Make a new key, or remove this one from revoked_keys.`,
    );
  // A pattern such as `.` or `../api` is a folder.
  const projects = project?.map((each) =>
    /^\.\.?(?:[\\/]|$)/.test(each) ? diskSpelling(files.realPathSoFar(resolve(each))) : each,
  );
  const terms = { name, projects, expires: expires === undefined ? undefined : parseTrustTime('--expires', expires) };
  return `${fingerprint} ${folder.allow(publicKey, terms) ? 'is now' : 'was already'} in ${folder.pathOf('signers')}.`;
}

function listTrust(files: HostFiles, trust: Trust, userSignersPath: string): TrustListing {
  const isUserListIgnored = trust.signersPath !== userSignersPath && files.stat(userSignersPath);
  const revoked = [...revokedKeys(trust.revoked)].map(([key, since]) => [fingerprintOf(key) ?? key, since] as const);
  return {
    signersPath: trust.signersPath,
    voidList: isUserListIgnored ? userSignersPath : undefined,
    signers: listSigners(trust, new Date().toISOString()),
    revoked: revoked.map(([fingerprint]) => fingerprint),
    revokedSince: Object.fromEntries(revoked.filter(([, since]) => since)),
    retired: Object.entries(trust.retired).map(([sha256, since]) => ({ sha256, since })),
    policy: trust.policy,
    outOfScope: trust.outOfScope,
  };
}

export async function run(pubkey: string | undefined, flags: TrustFlags): Promise<void> {
  checkFlags(pubkey, flags);
  const machine = thisMachine();
  const { host, home, env, managedDir } = machine;
  const files = new HostFiles(host);
  const places = { data: dataDir(home, env), managedDir };
  const userFolder = new TrustFolder(files, places.data, false);
  const folder = flags.managed ? new TrustFolder(files, managedTrustDir(managedDir), true) : userFolder;
  const { root } = identifyProject(resolve('.'));
  const trust = readTrust(files, places);
  const key = flags.revoke ?? pubkey;
  let outcome: string | undefined;
  if (flags.retire !== undefined) {
    const projectLock = lockPath('project', { root, claudeDir: claudeDir(home, env), managedDir });
    outcome = retireManifest(files, folder, trust, flags.retire === true ? projectLock : flags.retire, flags.since);
  } else if (key !== undefined) outcome = changeKey(files, folder, trust, key, flags);

  // `HostFiles` caches what it reads, so the changed lists need a new one.
  const changedFiles = new HostFiles(host);
  const listing = listTrust(changedFiles, readTrust(changedFiles, places), userFolder.pathOf('signers'));
  if (flags.json || !outcome)
    listing.gate = gateInForce(new LaunchContext(machine, { cwd: resolve('.') }), listing.policy);
  const screen = screenFor({ root, home });
  if (flags.json) printJson({ schema: 1, ...listing });
  else printLines(trustView(listing, outcome, screen));
  if (outcome) printAllNotes(await (await import('../trust-log.js')).logChangedTrust(), screen);
}
