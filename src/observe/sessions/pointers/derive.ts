import { unique, uniqueBy } from '../../../base/collections.js';
import { tokenizerOf } from '../../../base/tokens/tokenizer.js';
import type { TextAnalyser } from '../derive/text-info.js';
import type { TranscriptObservation } from '../observation.js';
import type { Compaction, Load, PointerRead, Session, SessionMoment, SessionPointer } from '../session.js';
import { fileReadsIn } from './file-reads.js';
import { pointerSource, possibleTargets } from './find.js';

/** One agent's records in the order of its transcript, each with its moment. */
export type RecordMoments = Map<TranscriptObservation, SessionMoment>;

/** A file in one of Claude Code's worktrees counts as the same file of the main checkout. */
export function inMainCheckout(path: string): string {
  return path.replace(/[\\/]\.claude[\\/]worktrees[\\/][^\\/]+(?=[\\/])/, '');
}

/** The pointers in the instruction files that some request carried. */
function pointersOf({ loads, root, model }: Session, analyser: TextAnalyser): SessionPointer[] {
  if (root === undefined) return [];
  const isInstruction = ({ scope, path }: Load): boolean => scope !== 'AutoMem' && !path.endsWith('SKILL.md');
  const carried = loads.filter((load) => load.requests > 0 && isInstruction(load));
  const parents = new Map(loads.flatMap(({ path, parent }) => (parent ? [[path, parent] as const] : [])));
  const found = uniqueBy(carried, ({ path, sha256 }) => path + sha256).flatMap(({ path, sha256 = '' }) =>
    analyser.pointers(sha256, tokenizerOf(model)).map(({ written, tokens }): SessionPointer => {
      const source = pointerSource(path, (each) => parents.get(each));
      return { path, written, tokens, targets: possibleTargets(written, source, root) };
    }),
  );
  // A target that keep has sent is a load. It holds no pointers, as it would hold none without keep.
  const targets = new Set(found.flatMap((pointer) => pointer.targets));
  const loadedByClaudeCode = new Set(loads.flatMap(({ path, reason }) => (reason === 'reinjected' ? [] : [path])));
  const atLaunch = new Set(loads.flatMap(({ path, lazy }) => (lazy ? [] : [path])));
  return uniqueBy(found, ({ path, written }) => `${path}\0${written}`).filter(
    (pointer) =>
      (loadedByClaudeCode.has(pointer.path) || !targets.has(pointer.path)) &&
      !pointer.targets.some((target) => atLaunch.has(target)),
  );
}

function readsOfTargets(moments: RecordMoments, pointers: SessionPointer[]): PointerRead[] {
  const holders = new Map(pointers.flatMap(({ path, targets }) => targets.map((each) => [inMainCheckout(each), path])));
  return fileReadsIn([...moments.keys()]).flatMap(({ path, via, record, droppedBy }) => {
    const pointer = holders.get(inMainCheckout(path));
    const moment = moments.get(record);
    return pointer && moment
      ? [{ ...moment, path, pointer, via, until: droppedBy && moments.get(droppedBy)?.step }]
      : [];
  });
}

/** The targets that a compaction dropped, unless Claude Code restored them or keep sent them. */
function lostTargets({ pointerReads, loads }: Session, { step, epoch, agentId }: Compaction): string[] {
  const dropped = pointerReads.filter(({ until }) => until === step).map(({ path }) => path);
  const survives = (each: PointerRead | Load): boolean => each.step < step && (each.until ?? Infinity) > step;
  const returns = (each: PointerRead | Load): boolean =>
    each.epoch === epoch && ['restored', 'reinjected'].includes('via' in each ? each.via : each.reason);
  const isPresent = (each: PointerRead | Load): boolean =>
    each.agentId === agentId && (survives(each) || returns(each));
  return dropped.filter((path) => ![...pointerReads, ...loads].some((each) => each.path === path && isPresent(each)));
}

/** Adds a session's pointers and the reads of their targets, and lists the targets among each compaction's losses. */
export function addPointers(session: Session, agents: RecordMoments[], analyser: TextAnalyser): void {
  session.pointers = pointersOf(session, analyser);
  if (session.pointers.length === 0) return;
  session.pointerReads = agents.flatMap((moments) => readsOfTargets(moments, session.pointers));
  for (const compaction of session.compactions)
    compaction.lost &&= unique([...compaction.lost, ...lostTargets(session, compaction)]);
}
