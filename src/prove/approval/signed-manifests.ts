import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { unique } from '../../base/collections.js';
import { removePath, replaceFile } from '../../base/disk.js';
import { canonicalProject } from '../../base/git/remote.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { FoundManifest } from './manifests.js';
import { sourceHash } from './renderings.js';

/** For each project, and for the user's and the managed manifest. */
const MAX_COPIES = 5;

const copySchema = v.object({
  text: v.string(),
  signature: v.string(),
  /** In seconds since 1970. Known only for a manifest that was signed on this machine. */
  signedAt: v.optional(v.number()),
  /** When this machine first made or used it. */
  seenAt: v.optional(v.string()),
});

export type SignedManifestCopy = v.InferOutput<typeof copySchema>;
type ManifestOwner = Pick<FoundManifest, 'scope' | 'project' | 'aliases'>;

/** Copies of the signed manifests that this machine has made or used. A reader must verify them again. */
export class SignedManifestCopies {
  constructor(private readonly data: string) {}

  /** The most recently used copy comes first. */
  list({ scope, project, aliases = [] }: ManifestOwner): SignedManifestCopy[] {
    const names = scope === 'project' ? [project, ...aliases] : [undefined];
    return unique(names.map((name) => this.folderOf({ scope, project: name })))
      .flatMap(newestFilesFirst)
      .flatMap((path) => readCopy(path) ?? []);
  }

  /** When this machine first had a manifest's signature, in the form of `Trust.signaturesSeen`. */
  firstSeen(manifest: FoundManifest): Record<string, string> {
    const times = this.list(manifest).flatMap(({ signature, seenAt }) =>
      signature === manifest.signature && seenAt ? [seenAt] : [],
    );
    const [first] = times.sort();
    return first && manifest.signature ? { [sourceHash(manifest.signature)]: first } : {};
  }

  save(manifest: FoundManifest, signedAt?: number): void {
    const { text, signature } = manifest;
    const folder = this.folderOf(manifest);
    const path = join(folder, `${sourceHash(`${text}${signature}`)}.json`);
    if (signedAt === undefined && existsSync(path)) {
      utimesSync(path, new Date(), new Date());
      return;
    }
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const seenAt = readCopy(path)?.seenAt ?? new Date().toISOString();
    replaceFile(path, JSON.stringify({ text, signature, signedAt, seenAt }), 0o600);
    for (const old of newestFilesFirst(folder).slice(MAX_COPIES)) removePath(old, { force: true });
  }

  private folderOf({ scope, project }: ManifestOwner): string {
    return join(this.data, 'signed', project === undefined ? scope : sourceHash(canonicalProject(project)));
  }
}

function readCopy(path: string): SignedManifestCopy | undefined {
  return orUndefined(() => v.parse(copySchema, JSON.parse(readFileSync(path, 'utf8'))));
}

function newestFilesFirst(folder: string): string[] {
  return (orUndefined(() => readdirSync(folder)) ?? [])
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(folder, name))
    .map((path) => ({ path, usedMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.usedMs - a.usedMs)
    .map(({ path }) => path);
}
