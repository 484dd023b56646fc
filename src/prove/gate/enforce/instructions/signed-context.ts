import { dirname } from 'node:path';
import { getOrCreate } from '../../../../base/collections.js';
import { type DeliveredFile, toLoadedFile } from '../../../../loader/delivery.js';
import type { FileStat } from '../../../../loader/host.js';
import { HostFiles } from '../../../../loader/host-files.js';
import { LaunchContext } from '../../../../loader/launch-context.js';
import type { InstructionNode } from '../../../../loader/load-pass.js';
import { RunCache } from '../../../../loader/run-cache.js';
import { type ParsedDocument, parseDocument } from '../../../../loader/text/document.js';
import { importedName, resolveImport } from '../../../../loader/text/import-path.js';
import type { DocumentRoute } from '../../../../loader/types.js';
import type { HookProject } from '../../../../observe/sessions/hook-project.js';
import type { JudgedFile } from '../../../approval/judge.js';
import type { Enforcer } from '../enforcer.js';

/** A file is parsed again only if its source has changed. */
const parsedDocuments = new RunCache();

/** The disk, with the deleted files that a signed version imports. */
class FilesWithDeletedImports extends HostFiles {
  readonly deleted = new Set<string>();

  override realPath(path: string): string | undefined {
    return this.deleted.has(path) ? path : super.realPath(path);
  }

  override stat(path: string): FileStat | undefined {
    return this.deleted.has(path) ? { kind: 'file', size: 0, mtimeMs: 0 } : super.stat(path);
  }
}

/**
 * Makes the loader see the signed version of each changed instruction file, and no file that lacks one. Routes are not
 * checked here. A changed file whose signed source cannot be found stays as it is on disk.
 */
export class SignedLaunchContext extends LaunchContext {
  /** The paths read so far for which the signed version differs from the disk. */
  readonly replaced = new Set<string>();
  /** The paths read so far that have no signed version. */
  readonly hidden = new Set<string>();
  /** True once a file with `paths` has been read that an edit, to it or to its importer, may keep from loading. */
  hasEditedScopedFile = false;
  private readonly signedDocuments = new Map<string, ParsedDocument | undefined>();
  private readonly deletedImports: Set<string>;

  constructor(
    project: HookProject,
    private readonly enforcer: Enforcer,
    private readonly use: { isOnDemand: boolean; model?: string } = { isOnDemand: true },
  ) {
    const files = new FilesWithDeletedImports(project.machine.host);
    super({ ...project.machine, cache: parsedDocuments }, { ...project.options, model: use.model }, undefined, files);
    this.deletedImports = files.deleted;
  }

  override document(realPath: string, route?: DocumentRoute): ParsedDocument | undefined {
    if (!route) return super.document(realPath);
    return getOrCreate(this.signedDocuments, `${route.scope} ${route.path}`, () => this.readSigned(realPath, route));
  }

  /** The same launch with every file as it is on disk. */
  onDisk(): LaunchContext {
    return new LaunchContext(this.machine, this.options);
  }

  private readSigned(realPath: string, route: DocumentRoute): ParsedDocument | undefined {
    const { path, scope } = route;
    const onDisk = super.document(realPath);
    const file = { path, scope, reason: 'restored', lazy: this.use.isOnDemand, lineage: lineageOf(route) };
    if (onDisk?.globs && file.lineage?.some((each) => this.replaced.has(each))) this.hasEditedScopedFile = true;
    const [ruling] = this.enforcer.preview([{ ...file, source: onDisk?.source }]);
    if (ruling?.action === 'replace') {
      const document = parseDocument(ruling.source, this.claudeCode);
      this.replaced.add(path);
      if (document.globs) this.hasEditedScopedFile = true;
      for (const target of importsOf(this, document, realPath))
        if (!this.files.stat(target) && this.enforcer.signedVersionOf({ path: target, scope }))
          this.deletedImports.add(target);
      return document;
    }
    if (ruling?.action === 'send' || ruling?.judgement.verdict === 'changed') return onDisk;
    this.hidden.add(path);
    return undefined;
  }
}

/** The paths that a file imports directly, whether or not they exist. */
export function importsOf({ claudeCode, home }: LaunchContext, document: ParsedDocument, realPath: string): string[] {
  return document.mentions.flatMap(({ place, written }) => {
    const name = place === 'searched' && importedName(written, claudeCode);
    return name ? [resolveImport(name, dirname(realPath), home)] : [];
  });
}

/** The files that import this one, from the top of the chain down. */
export function lineageOf({ parent }: DocumentRoute): string[] | undefined {
  return parent && [...(lineageOf(parent) ?? []), parent.path];
}

/** A file as the loader would deliver it, with the route that a manifest must permit. */
export function describeLoad(
  context: LaunchContext,
  node: InstructionNode,
  lazy: boolean,
): { route: JudgedFile; delivered: DeliveredFile } {
  const delivered = toLoadedFile(context, node, lazy);
  const { path, scope, reason, parent, globs } = delivered;
  return { route: { path, scope, reason, lazy, parent, lineage: lineageOf(node), globs }, delivered };
}
