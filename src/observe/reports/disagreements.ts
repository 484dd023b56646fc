import { dirname } from 'node:path';
import { getOrCreate, uniqueBy } from '../../base/collections.js';
import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { isSamePath } from '../../base/paths.js';
import { toLoadedFile } from '../../loader/delivery.js';
import type { LaunchOptions } from '../../loader/launch-context.js';
import { type InstructionNode, importRootOf } from '../../loader/load-pass.js';
import type { Loader } from '../../loader/loader.js';
import { isRewriting } from '../sessions/derive/rewrites.js';
import { type Load, loadsInContext, type Session } from '../sessions/session.js';
import { TextCollector } from '../sessions/texts.js';
import type { TriggerLookup } from './trigger-lookup.js';
import type { Disagreement, Report } from './types.js';

/** Returns a loader over the current files. */
export type LoaderFactory = (options: LaunchOptions) => Loader;

/** A loader, with an index of its waiting files that quickly finds those which a path triggers. */
export interface ScannedLoader {
  loader: Loader;
  lookUpTrigger: TriggerLookup;
}

type Difference = Omit<Disagreement, 'sessionId'>;

/** Compares one session with the current prediction. A difference that a change on disk could explain is ignored. */
class SessionComparison {
  private readonly reads = new Map<string, InstructionNode[]>();

  constructor(
    private readonly session: Session,
    private readonly loader: Loader,
  ) {}

  compareLaunch(sent: Load[]): Difference[] {
    const predicted = this.loader.launch.nodes;
    const missing = predicted
      .filter((node) => !sent.some((load) => isSamePath(load.path, node.path)) && !this.mayBeNew(node, sent))
      .map(({ path }): Difference => ({ kind: 'missing', path }));
    return [...sent.flatMap((load) => this.compareLoad(load, predicted)), ...missing];
  }

  /** Only observed loads are checked. A predicted load is skipped if the model read that file, which is not recorded. */
  compareOnDemand(lookUpTrigger?: TriggerLookup): Difference[] {
    const loads = this.session.loads.filter(({ lazy, sha256, raw, inherited }) => lazy && sha256 && !raw && !inherited);
    const distinct = new Map(loads.map((load) => [`${load.sha256}${load.path}`, load]));
    return [...distinct.values()].flatMap((load) => {
      if (!load.trigger) return [];
      const waiting = lookUpTrigger?.(load.trigger) ?? [];
      const isWaiting = waiting.some(({ path }) => isSamePath(path, load.path));
      return this.compareLoad(load, isWaiting ? waiting : this.predictRead(load.trigger));
    });
  }

  /** The result is cached, because a Read tries every rule and one trigger often causes several loads. */
  private predictRead(trigger: string): InstructionNode[] {
    return getOrCreate(this.reads, trigger, () => {
      const { added } = this.loader.session([]).read(trigger, true);
      return added.map(({ node }) => node);
    });
  }

  private compareLoad(load: Load, predicted: InstructionNode[]): Difference[] {
    const { path, lazy, sha256 } = load;
    if (this.isChanged(path)) return [];
    const node = predicted.find((each) => isSamePath(each.path, path));
    if (!node) return this.mayBeDropped(load) ? [] : [{ kind: 'unexpected', path }];
    const { text } = toLoadedFile(this.loader.context, node, lazy);
    return new TextCollector().addDelivered(text) === sha256 ? [] : [{ kind: 'text', path }];
  }

  /** Whether a change since the session could have made this file start loading. */
  private mayBeNew(node: InstructionNode, sent: Load[]): boolean {
    for (let each: InstructionNode | undefined = node; each; each = each.parent)
      if (this.isChanged(each.path)) return true;
    const root = importRootOf(node);
    // Moving a rule into a folder changes only the folder's time. Removing a CLAUDE.md lets an AGENTS.md load.
    if (root.kind === 'rule' && this.isChanged(dirname(root.path))) return true;
    if (root.kind === 'agents-md' && sent.some(({ path }) => this.isChanged(path))) return true;
    return this.loader.context.settings.some(({ path }) => this.isNewer(path));
  }

  /** Whether a change since the session could have made this file stop loading. */
  private mayBeDropped({ path, parent }: Load): boolean {
    const importers = new Set(parent ? [parent] : []);
    for (const importer of importers) {
      const next = this.session.loads.find((load) => load.path === importer)?.parent;
      if (next) importers.add(next);
    }
    if ([...importers].some((importer) => this.isChanged(importer))) return true;
    const skips = this.loader.skipped().filter((skip) => isSamePath(skip.path, path) || importers.has(skip.path));
    const causes = skips.flatMap(({ source, cause, by }) => source ?? (cause === 'hidden' && by ? by : []));
    const suspects = skips.length > 0 ? causes : this.loader.context.settings.map((file) => file.path);
    return suspects.some((each) => this.isNewer(each));
  }

  private isNewer(path: string): boolean {
    return (this.loader.context.files.stat(path)?.mtimeMs ?? 0) > Date.parse(this.session.started);
  }

  /** A file that the gate replaced or withheld reached the model otherwise than its text on disk predicts. */
  private isChanged(path: string): boolean {
    const isGated = this.session.gate.some(
      ({ action, files }) => isRewriting(action) && files.some((file) => isSamePath(file.path, path)),
    );
    return isGated || !this.loader.context.files.stat(path) || this.isNewer(path);
  }
}

/** The launch files of the first request. Returns undefined for a fork, or if the record may not show them all. */
function launchLoads(session: Session): Load[] | undefined {
  const first = session.prompts.find(({ agentId, requested }) => !agentId && requested)?.requested?.[0];
  const isIncomplete = session.gaps.some(({ kind }) => kind === 'unreadable-record' || kind === 'no-launch');
  if (first === undefined || session.fork || isIncomplete) return;
  return loadsInContext(session, first).filter(({ lazy, sha256 }) => !lazy && sha256);
}

function loaderForSession({ cwd, model, client }: Session, loaderFor: LoaderFactory): Loader | undefined {
  const loader = cwd === undefined ? undefined : orBriefedError(() => loaderFor({ cwd, model, client }));
  return isBriefedError(loader) ? undefined : loader; // The folder is gone, or the recorded version is not valid.
}

/** `sessions` must be sorted newest first. Without `loaderFor`, hook events are only compared with transcripts. */
export function findDisagreements(
  sessions: Session[],
  loaderFor?: LoaderFactory,
  scanned?: ScannedLoader,
): Pick<Report, 'compared' | 'disagreements'> {
  const all: Disagreement[] = [];
  let compared = 0;
  for (const session of sessions) {
    const found = session.unsent.map(({ path }): Difference => ({ kind: 'unsent', path }));
    const sent = launchLoads(session);
    const loader = sent && loaderFor && loaderForSession(session, loaderFor);
    if (sent && loader) {
      const comparison = new SessionComparison(session, loader);
      const lookUpTrigger = loader === scanned?.loader ? scanned.lookUpTrigger : undefined;
      found.unshift(...comparison.compareLaunch(sent), ...comparison.compareOnDemand(lookUpTrigger));
      compared++;
    }
    for (const each of found) all.push({ ...each, sessionId: session.id });
  }
  return { compared, disagreements: uniqueBy(all, ({ kind, path }) => kind + path) };
}
