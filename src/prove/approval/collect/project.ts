import { dirname, join } from 'node:path';
import { foldersDownTo, isInside } from '../../../base/paths.js';
import { loadAutoMemory } from '../../../loader/auto-memory.js';
import { asFreshClone } from '../../../loader/hosts/fresh-clone.js';
import { LaunchContext } from '../../../loader/launch-context.js';
import { type InstructionNode, LoadPass } from '../../../loader/load-pass.js';
import type { ManifestFile, Route } from '../format.js';
import { belongsToRepository } from '../ownership.js';
import { sourceHash } from '../renderings.js';
import { addInstructions, addPointerTargets, addProject, addRule } from './add-files.js';
import { type ImportFilter, importRoutes, RouteCatalogue } from './catalogue.js';
import { buildDraft, type CollectRequest, type LeftOutFile, type ManifestDraft } from './draft.js';
import { cloneHost, instructionFolders, isInWorktrees, trackedFileTest } from './tree.js';

/** A route to a project file that starts outside the repository, so that a clone could not find it. */
type ExternalRoute = Pick<Route, 'scope' | 'parent'> & { path: string; isRule?: boolean };

class ProjectCollector {
  private readonly root: string;
  private readonly folders: string[];
  private readonly isTracked: (path: string) => boolean;
  /** Every file that can load on this machine. */
  private readonly onThisMachine: RouteCatalogue;
  private readonly externalRoutes: ExternalRoute[] = [];
  /** The entries that an earlier approval named, by absolute path. */
  private readonly namedBefore: Map<string, ManifestFile>;

  constructor(private readonly request: CollectRequest) {
    const { context, previousEntries, named } = request;
    this.root = context.root;
    this.namedBefore = new Map(
      previousEntries.filter((entry) => entry.named).map((entry) => [join(this.root, entry.path), entry]),
    );
    this.folders = [...instructionFolders(context, [...named, ...this.namedBefore.keys()]).keys()];
    this.isTracked = trackedFileTest(context);
    this.onThisMachine = this.catalogueThisMachine();
  }

  collect(): ManifestDraft {
    const { named, context } = this.request;
    const isNamed = (path: string): boolean => named.some((each) => isInside(path, each));
    const unchanged: string[] = [];
    const changed: string[] = [];
    const absent: string[] = [];
    for (const [path, entry] of this.namedBefore) {
      const source = this.onThisMachine.files.get(path)?.source ?? context.files.read(path);
      if (source === undefined) absent.push(path);
      else if (sourceHash(source) === entry.sha256 || isNamed(path) || !this.needsName(path)) unchanged.push(path);
      else if (this.onThisMachine.files.has(path) || this.isTracked(path)) changed.push(path);
    }
    // These entries keep their old hashes and routes. A colleague may have a file that this clone lacks.
    const frozen = [...changed, ...absent];
    const baseline = this.catalogueClone(unchanged, frozen);
    const lacking = this.filesMissingFrom(baseline).map(({ path }) => path);
    // A file that only the user's own files import cannot be added to a project's manifest, even by name.
    const possible = lacking.length > 0 ? this.catalogueClone([...unchanged, ...lacking], frozen) : baseline;
    const added = lacking.filter((path) => isNamed(path) && possible.files.has(path));
    const inClone = added.length > 0 ? this.catalogueClone([...unchanged, ...added], frozen) : baseline;

    const files = [...inClone.files.values()].filter(({ path }) => this.isProjectFile(path) && !frozen.includes(path));
    const draft = buildDraft('project', files, this.request.bases);
    const namedPaths = new Set([...unchanged.filter((path) => this.needsName(path)), ...added]);
    return {
      sources: draft.sources,
      unchecked: absent.flatMap((path) => this.namedBefore.get(path)?.path ?? []),
      entries: [
        ...draft.entries.map(
          (entry): ManifestFile => (namedPaths.has(join(this.root, entry.path)) ? { ...entry, named: true } : entry),
        ),
        ...frozen.flatMap((path) => this.namedBefore.get(path) ?? []),
      ],
      leftOut: [
        ...changed.map((path): LeftOutFile => ({ path, cause: 'changed' })),
        ...this.filesMissingFrom(inClone).filter(({ path }) => possible.files.has(path) && !changed.includes(path)),
      ],
    };
  }

  private isProjectFile(path: string): boolean {
    return isInside(path, this.root) && !isInWorktrees(this.root, path);
  }

  private isPortable({ path, parent }: InstructionNode, isAbsoluteImport: boolean): boolean {
    return !isAbsoluteImport && this.isProjectFile(path) && this.isProjectFile(parent?.path ?? path);
  }

  private catalogueThisMachine(): RouteCatalogue {
    const { context, machine, data } = this.request;
    const recordExternalImport: ImportFilter = (node, isAbsoluteImport) => {
      // The imports of a personal file belong in the user's manifest.
      if (node.scope === 'Project' && !this.isPortable(node, isAbsoluteImport))
        this.externalRoutes.push({ path: node.path, scope: 'Project' });
      return true;
    };
    const all = new RouteCatalogue(context, recordExternalImport);
    const above = new RouteCatalogue(context, recordExternalImport);
    addProject(all, this.folders, data);
    for (const folder of foldersDownTo(dirname(this.root))) addInstructions(above, folder, false);
    for (const file of above.files.values()) {
      if (file.kind === 'rule') this.externalRoutes.push({ path: file.path, scope: 'Project', isRule: true });
      if (!all.files.has(file.path)) all.files.set(file.path, file);
    }
    const withSettings = new LaunchContext(machine, { cwd: this.root });
    for (const node of loadAutoMemory(withSettings, new LoadPass(withSettings, () => false))) {
      if (!belongsToRepository(node.path, this.request.bases)) continue;
      all.add(node, [{ reason: 'session_start' }], 'launch');
      this.externalRoutes.push({ path: node.path, scope: node.scope });
    }
    addPointerTargets(all, (path) => this.listsTarget(path));
    return all;
  }

  /** The external routes to a file: those on this machine, and those that were approved on any machine. */
  private externalRoutesTo(path: string): ExternalRoute[] {
    const { routes = [], kind } = this.namedBefore.get(path) ?? {};
    const approved = routes.filter(isExternalRoute).map(({ scope }) => ({ path, scope, isRule: kind === 'rule' }));
    return [...this.externalRoutes.filter((each) => each.path === path), ...approved];
  }

  private whyCloneLacks(path: string): LeftOutFile['cause'] | undefined {
    const { files } = this.request.context;
    const real = files.realPath(path) ?? path;
    if (!isInside(real, this.root)) return 'link';
    const links = foldersDownTo(path).filter((each) => isInside(each, this.root) && files.isLink(each));
    const parts = [
      real,
      ...links.map((link) => join(files.realPathSoFar(dirname(link)), link.slice(dirname(link).length))),
    ];
    return parts.every(this.isTracked) ? undefined : 'untracked';
  }

  private needsName(path: string): boolean {
    return this.whyCloneLacks(path) !== undefined || this.externalRoutesTo(path).length > 0;
  }

  /** What could load in a clone that also had the `named` files. `frozen` files keep their approved imports. */
  private catalogueClone(named: string[], frozen: string[]): RouteCatalogue {
    const { machine, context, data, previousEntries } = this.request;
    const host = cloneHost(machine.host, context, this.isTracked, named);
    const cloneContext = new LaunchContext({ ...asFreshClone(machine, this.root), host }, context.options);
    const catalogue = new RouteCatalogue(cloneContext, (node, isAbsoluteImport) =>
      this.isPortable(node, isAbsoluteImport),
    );
    addProject(catalogue, this.folders, data);
    const importsOfFrozen = previousEntries.flatMap(({ path, routes }) =>
      routes.flatMap(({ scope, reason, parent }): ExternalRoute[] =>
        reason === 'include' && parent && frozen.includes(join(this.root, parent))
          ? [{ path: join(this.root, path), scope, parent: join(this.root, parent) }]
          : [],
      ),
    );
    const externalRoutes = [...named.flatMap((each) => this.externalRoutesTo(each)), ...importsOfFrozen];
    for (const { path, scope, parent, isRule } of externalRoutes) {
      const node = catalogue.open(path, scope, scope === 'AutoMem' ? 'auto-memory' : 'import');
      if (!node) continue;
      if (isRule) addRule(catalogue, { ...node, kind: 'rule' }, false);
      const routes = scope === 'AutoMem' ? [{ reason: 'session_start' }] : importRoutes(node, 'demand');
      const withParent = routes.map((route) => ({ ...route, parent }));
      catalogue.add(node, withParent, 'demand');
    }
    addPointerTargets(catalogue, (path) => this.listsTarget(path));
    return catalogue;
  }

  /** A manifest is up to date without a pointer's target, because keep does not send a target that it lacks. */
  private listsTarget(path: string): boolean {
    const { isVerifying, previousEntries } = this.request;
    return !isVerifying || previousEntries.some((entry) => join(this.root, entry.path) === path);
  }

  private filesMissingFrom(inClone: RouteCatalogue): LeftOutFile[] {
    return [...this.onThisMachine.files.values()].flatMap(({ path, routes }): LeftOutFile[] => {
      if (!this.isProjectFile(path)) return [];
      const cloneRoutes = inClone.files.get(path)?.routes;
      const cause = this.whyCloneLacks(path);
      if (cause && !cloneRoutes) return [{ path, cause }];
      const lacksExternalRoute = this.externalRoutesTo(path).some(
        ({ scope }) => !cloneRoutes?.some((route) => route.scope === scope && isExternalRoute(route)),
      );
      // An untracked symlink in a rules folder can load a tracked file as a rule.
      const lacksDirectRoute = routes.some(
        ({ parent, reason }) =>
          !parent && reason !== 'reinjected' && !cloneRoutes?.some((route) => route.reason === reason),
      );
      return lacksExternalRoute || lacksDirectRoute ? [{ path, cause: 'machine' }] : [];
    });
  }
}

function isExternalRoute({ scope, reason, parent }: Route): boolean {
  return scope === 'AutoMem' || (reason === 'include' && parent === undefined);
}

/** Lists what any clone can load, and what the user has named. The result reveals nothing else about this machine. */
export function collectProject(request: CollectRequest): ManifestDraft {
  return new ProjectCollector(request).collect();
}
