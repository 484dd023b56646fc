import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath, replaceFile } from '../../base/disk.js';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { dataDir } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { type HomeLinks, resolveHomeLinks } from '../../base/home-links.js';
import { isInside, isSamePath } from '../../base/paths.js';
import type { Machine } from '../../loader/host.js';
import { LaunchContext } from '../../loader/launch-context.js';
import { manifestItem } from '../../observe/sessions/manifest-item.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { appendToSpool } from '../../observe/sessions/spool/writer.js';
import { ApprovedCopies } from './approved-copies.js';
import type { ManifestDraft } from './collect/draft.js';
import { collectManaged, collectUser } from './collect/machine.js';
import { collectProject } from './collect/project.js';
import { trackedFileTest } from './collect/tree.js';
import { isHashOnly } from './definitions/kinds.js';
import {
  entriesInText,
  formatManifest,
  MAX_LOCK_BYTES,
  type Manifest,
  type ManifestFile,
  parseManifest,
} from './format.js';
import type { Approval } from './judge.js';
import { type ManifestBases, type ManifestScope, projectFieldOf, signatureNamespace } from './manifest-paths.js';
import {
  type FoundManifest,
  hasProjectLock,
  lockPath,
  projectNameToVerify,
  readManifests,
  verifyManifest,
} from './manifests.js';
import { collectPins, isPin, type PinRequest } from './pins.js';
import { createSignature } from './signature.js';
import { SignedManifestCopies } from './signed-manifests.js';
import { resolveManifestPath } from './sources.js';
import { readTrust } from './trust.js';

const COLLECTORS = { project: collectProject, user: collectUser, managed: collectManaged };

export interface ManifestProposal extends ManifestDraft {
  /** The manifest's text, as it would be written. */
  text: string;
}

/** Reads, proposes and writes the manifest of one scope on this machine. */
export class LockFile {
  readonly context: LaunchContext;
  readonly bases: Required<ManifestBases> & HomeLinks;
  readonly data: string;
  readonly path: string;
  readonly project: string | undefined;
  readonly onDisk: FoundManifest | undefined;
  readonly copies: ApprovedCopies;
  /** The manifest on disk, or what is wrong with it. */
  readonly manifest: Manifest | string;

  constructor(
    private readonly machine: Machine,
    cwd: string,
    readonly scope: ManifestScope,
  ) {
    const { root, configDir, files } = new LaunchContext(machine, { cwd });
    this.context = new LaunchContext(machine, { cwd: root, settingSources: [] });
    this.bases = { root, home: machine.home, managed: machine.managedDir, ...resolveHomeLinks(machine.home) };
    this.data = dataDir(machine.home, machine.env);
    const places = { root, claudeDir: configDir, managedDir: machine.managedDir };
    this.path = lockPath(scope, places);
    if (scope === 'project' && !hasProjectLock(files, places))
      throw new BriefedError(
        'refused',
        'The home folder is not a project. Run this in a project, or add --user to approve your own files.',
      );
    const { project, aliases } = identifyProject(root);
    this.onDisk = readManifests(files, { ...places, aliases }, project).find((each) => each.scope === scope);
    this.manifest = this.onDisk ? parseManifest(this.onDisk.text) : 'it does not exist';
    const writtenName = typeof this.manifest === 'string' ? undefined : this.manifest.project;
    this.project = scope === 'project' ? projectNameToVerify(writtenName, { project, aliases }) : undefined;
    this.copies = new ApprovedCopies(this.data, signatureNamespace(scope, this.project));
  }

  /** The entries on disk. In a merge conflict, these are this branch's entries and the other branch's named ones. */
  get entries(): ManifestFile[] {
    if (typeof this.manifest !== 'string') return this.manifest.files;
    const conflict = /^<{7}.*\n([\s\S]*?)(?:^\|{7}[\s\S]*?)?^={7}\n([\s\S]*?)^>{7}.*\n/gm;
    const ours = entriesInText(this.onDisk?.text.replace(conflict, '$1'));
    const theirs = entriesInText(this.onDisk?.text.replace(conflict, '$2'));
    return [...ours, ...theirs.filter(({ named, path }) => named && !ours.some((entry) => entry.path === path))];
  }

  /** The entries that were last signed. Anyone can edit the lock, so it counts only while its signature is valid. */
  get signedEntries(): ManifestFile[] {
    return this.approval()?.standing === 'signed' ? this.entries : entriesInText(this.copies.lastSigned());
  }

  approval(found = this.onDisk): Approval | undefined {
    const trust = readTrust(this.context.files, { data: this.data, managedDir: this.machine.managedDir });
    return found && verifyManifest(found, trust, new Date().toISOString());
  }

  /** Works out what the manifest should list now. `named` and `drop` hold absolute paths of files and folders. */
  propose(
    named: string[] = [],
    isVerifying = false,
    { drop = [], ...pinRequest }: PinRequest & { drop?: string[] } = {},
  ): ManifestProposal {
    const { machine, context, bases, data, scope, entries } = this;
    const dropped = drop.flatMap((path) => this.namedEntriesIn(path));
    const previousEntries = entries.filter((entry) => !isPin(entry) && !dropped.includes(entry.path));
    const files = COLLECTORS[scope]({ machine, context, bases, data, previousEntries, named, isVerifying });
    this.assertAllListed(named, files.entries);
    const pins = collectPins(new LaunchContext(machine, { cwd: context.root }), entries.filter(isPin), pinRequest);
    const draft = {
      ...files,
      entries: [...files.entries, ...pins.entries],
      sources: new Map([...files.sources, ...pins.sources]),
      leftOut: [...files.leftOut, ...pins.leftOut],
    };
    const text = formatManifest({ briefed: 1, scope, project: projectFieldOf(this.project), files: draft.entries });
    if (Buffer.byteLength(text) > MAX_LOCK_BYTES)
      throw new BriefedError(
        'limit-exceeded',
        `The manifest would be over ${MAX_LOCK_BYTES >> 20} MB. Name fewer files.`,
      );
    return { ...draft, text };
  }

  /** Whether the lock on disk has the same content as the proposal, whatever its layout. */
  matches({ text }: ManifestProposal): boolean {
    return typeof this.manifest !== 'string' && formatManifest(this.manifest) === text;
  }

  /** Writes exactly what was reviewed, even if files have changed since. If signing fails, nothing is written. */
  write({ text, sources: reviewed }: ManifestProposal, key?: string): FoundManifest {
    const { scope, project, path, onDisk } = this;
    const stored = new Set(entriesInText(text).flatMap(({ kind, sha256 }) => (isHashOnly(kind) ? [] : sha256)));
    const sources = new Map([...reviewed].filter(([sha256]) => stored.has(sha256)));
    const signaturePath = `${path}.sig`;
    this.assertNoLinks([path, signaturePath]);
    this.assertNotShared();
    const isUnchanged = text === onDisk?.text;
    const keptSignature = isUnchanged ? onDisk.signature : undefined;
    const signature = key ? createSignature(text, key, signatureNamespace(scope, project)) : keptSignature;
    const written = { scope, project, text, signature };
    try {
      this.copies.save(sources, key ? text : undefined);
      mkdirSync(dirname(path), { recursive: true });
      if (!isUnchanged) replaceFile(path, text);
      if (signature !== onDisk?.signature) {
        if (signature !== undefined) replaceFile(signaturePath, signature);
        // A stale signature stays if git tracks it. Removing it on a branch would conflict with the next signature.
        else if (!this.isTracked(signaturePath)) removePath(signaturePath);
      }
      if (key) new SignedManifestCopies(this.data).save(written, Math.floor(Date.now() / 1000));
      const texts = [...stored].flatMap((sha256) => sources.get(sha256) ?? this.copies.source(sha256) ?? []);
      appendToSpool(join(this.data, 'spool'), this.observationsOf(written, texts));
    } catch (error) {
      const { path: failed = path } = error as NodeJS.ErrnoException;
      const remedy = scope === 'managed' ? ' The managed folder needs an administrator.' : '';
      throw new BriefedError('file-access', `${failed} cannot be written (${causeOf(error)}).${remedy}`);
    }
    return written;
  }

  /** The ledger gets the replaced manifest too, because that one may have authorised sessions that no hook saw. */
  private observationsOf(written: FoundManifest, sources: string[]): ObservationItem[] {
    const { onDisk, bases } = this;
    const now = Date.now();
    const item = manifestItem(written, sources, new Date(now).toISOString());
    item.observation.root = bases.root;
    if (onDisk?.text === written.text && onDisk.signature === written.signature) return [item];
    item.observation.writtenAt = item.observation.at;
    if (!onDisk) return [item];
    const replaced = manifestItem(onDisk, [], new Date(now - 1).toISOString());
    replaced.observation.root = bases.root;
    return [replaced, item];
  }

  private namedEntriesIn(path: string): string[] {
    const found = this.entries.filter((entry) => entry.named && isInside(join(this.context.root, entry.path), path));
    if (found.length > 0) return found.map((entry) => entry.path);
    throw invalidArgument(`${path} cannot be dropped, as the manifest lists nothing there that was approved by name.`);
  }

  private isTracked(path: string): boolean {
    return this.scope === 'project' && this.context.repository !== undefined && trackedFileTest(this.context)(path);
  }

  private assertAllListed(named: string[], entries: ManifestFile[]): void {
    const { scope, bases, context } = this;
    const homes = bases.realHome ? [bases.home, bases.realHome] : [bases.home];
    const paths = entries.flatMap(({ path }) =>
      homes.map((home) => resolveManifestPath(scope, path, { ...bases, home })),
    );
    const unlisted = named.find((each) => !paths.some((path) => isInside(path.normalize(), each.normalize())));
    if (unlisted === undefined) return;
    const problem = context.files.stat(unlisted)
      ? `holds nothing that can load in the ${scope} scope`
      : 'does not exist';
    const needsUser = scope === 'project' && !isInside(context.files.realPathSoFar(unlisted), context.root);
    const hint = needsUser ? ' A file outside the project needs --user.' : '';
    throw invalidArgument(`${unlisted} ${problem}.${hint}`);
  }

  /** Where `~/.claude` is a link to a project's `.claude`, one file would have to hold both manifests. */
  private assertNotShared(): void {
    const { manifest, scope, path, context, machine } = this;
    if (typeof manifest === 'string' || manifest.scope === scope || scope === 'managed') return;
    const { files, root, configDir } = context;
    const places = { root, claudeDir: configDir, managedDir: machine.managedDir };
    if (isSamePath(files.realPath(lockPath('user', places)), files.realPath(lockPath('project', places))))
      throw new BriefedError(
        'refused',
        `${path} holds the ${manifest.scope} manifest, because this project's .claude is also the user's. ` +
          'Remove the file first if you mean to replace it.',
      );
  }

  /** A repository could otherwise use a symlink to make briefed overwrite any of the user's files. */
  private assertNoLinks(paths: string[]): void {
    const { files, root } = this.context;
    const link = paths.find((path) => files.isLink(path) || !isInside(files.realPathSoFar(path), root));
    if (this.scope === 'project' && link)
      throw new BriefedError(
        'refused',
        `${link} is a symlink, or is in a folder that links outside the project. Remove the link.`,
      );
  }
}
