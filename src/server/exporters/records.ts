import { hash } from 'node:crypto';
import type { GatedText } from '../../observe/sessions/observation.js';
import { hideHome } from '../../observe/sessions/privacy/home.js';
import type { Load, Session, SessionControl } from '../../observe/sessions/session.js';
import type { DatedGap } from '../../prove/audit/gaps.js';
import type { AuditFindings, AuditGap, Violation } from '../../prove/audit/types.js';
import { type KnownMachine, silentFrom } from '../silent-machines.js';

// The records that outputs send. Other systems parse them, so a field may be added but never changed.

type CommonFields = Pick<
  Violation,
  'sessionId' | 'promptId' | 'agentId' | 'at' | 'project' | 'root' | 'path' | 'witnesses'
> & {
  /** Stays the same when the session is audited again or the record is sent again. */
  id: string;
  /** The name of the token that sent the session. */
  machine?: string;
};

type LoadFields = Pick<
  Load,
  'scope' | 'reason' | 'parent' | 'trigger' | 'globs' | 'sha256' | 'sourceSha256' | 'tokens'
>;

type FileRecord = CommonFields & (({ type: 'load' } & LoadFields) | ({ type: 'violation' } & Violation));
type SessionFields = Omit<CommonFields, 'path' | 'witnesses'>;
/** One text that the gate acted on. A gate that failed names none. */
type GateFields = Pick<Session['gate'][number], 'action' | 'occasion'> &
  Partial<Omit<GatedText, 'sentSize'>> & { outOfScope?: true };
/** A gap's message is left out, because it can quote a personal file or setting. */
type GapFields = Pick<AuditGap, 'kind' | 'path'>;

type SessionRecord = SessionFields &
  (({ type: 'gate' } & GateFields) | ({ type: 'control' } & SessionControl) | ({ type: 'gap' } & GapFields));
/** `at` is when the machine had been silent for `days`. */
type SilenceRecord = { type: 'silent_machine'; id: string; at: string; machine: string; days: number } & Omit<
  KnownMachine,
  'name'
>;

export type ExportRecord = FileRecord | SessionRecord | SilenceRecord;

/** Records about machines are queued under this key in place of a session's id, which is never empty. */
export const MACHINES_KEY = '';

/** The pattern for SQL's `like` that finds the queued records of a type. Every record has `type` as its first field. */
export function patternOfType(type: ExportRecord['type']): string {
  return `{"type":"${type}",%`;
}

function hashId(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 32);
}

/**
 * A transcript that arrives later changes the time, prompt and hash of a load that a hook reported. So an id is made
 * from what does not change: the load's position among the loads of the same file.
 */
function stableLoadIds({ id, loads, gaps }: Session): Map<Load, string> {
  // A session that continues after it was pruned counts its loads from 1 again, so prunings are part of the id.
  const pruned = gaps.filter(({ kind }) => kind === 'pruned').map(({ message }) => message);
  const counts = new Map<string, number>();
  return new Map(
    loads.map((load) => {
      const file = JSON.stringify([load.agentId, load.epoch, load.path]);
      counts.set(file, (counts.get(file) ?? 0) + 1);
      return [load, hashId(id, pruned, file, counts.get(file))];
    }),
  );
}

function controlRecords(session: Session, machine: string | undefined, isOutOfScope: boolean): ExportRecord[] {
  const { id: sessionId, project, root } = session;
  const common = { sessionId, machine, project, root };
  const controls = session.controls.map((control): ExportRecord => {
    return { type: 'control', id: hashId(sessionId, { ...control, at: undefined }), ...common, ...control };
  });
  const actions = session.gate.flatMap(({ at, agent: agentId, promptId, action, occasion, files }) => {
    const texts: Partial<GatedText>[] = files.length > 0 ? files : [{}];
    return texts.map(({ sentSize: _, ...text }, index): ExportRecord => {
      const id = hashId(sessionId, at, agentId, action, occasion, index, text.offeredSha256 ?? text.sourceSha256);
      return {
        type: 'gate',
        id,
        ...common,
        at,
        agentId,
        promptId,
        action,
        occasion,
        ...text,
        outOfScope: isOutOfScope || undefined,
      };
    });
  });
  return [...controls, ...actions];
}

/** A `pruned` gap is not news: it stands for findings that were reported before the session was pruned. */
function isAlert({ fails, kind }: AuditGap): boolean {
  return fails && kind !== 'pruned';
}

function gapRecords(session: Session, gaps: AuditGap[], machine: string | undefined): ExportRecord[] {
  const { id: sessionId, project, root, ended: at } = session;
  return gaps.filter(isAlert).map(({ kind, agentId, path }) => {
    const id = hashId(sessionId, 'gap', kind, agentId, path);
    return { type: 'gap', id, sessionId, agentId, at, machine, project, root, kind, path };
  });
}

/** Builds the records for gaps that belong to no session. */
export function unownedGapRecords(dated: DatedGap[]): ExportRecord[] {
  return dated
    .filter(([, gap]) => isAlert(gap))
    .map(([at, { sessionId, kind }]) => ({ type: 'gap', id: hashId(sessionId, 'gap', kind, at), sessionId, at, kind }));
}

/** The id changes when the machine sends something, so each silence has one record. */
export function silentMachineRecord(silent: KnownMachine, days: number): ExportRecord {
  const { name: machine, created, seen } = silent;
  const id = hashId('silent', machine, seen ?? created);
  return { type: 'silent_machine', id, at: silentFrom(silent, days), machine, days, created, seen };
}

/** Builds the records for the open findings, the loads that the session did not inherit, and its gate. */
export function exportRecords(
  session: Session,
  findings: AuditFindings[],
  machine: string | undefined,
): ExportRecord[] {
  const violations = findings.flatMap((each) => each.violations);
  const gaps = findings.flatMap((each) => each.gaps);
  const isOutOfScope = findings.some(({ outOfScope }) => Object.keys(outOfScope).length > 0);
  const { id: sessionId, project, root, prompts } = session;
  const ids = stableLoadIds(session);
  const loadKey = ({ agentId, path, at, reason, sha256, sourceSha256 }: Load | Violation): string =>
    JSON.stringify([agentId, path, at, reason, sha256, sourceSha256]);
  // A launch file loads before any prompt, so it gets the id of the next one.
  const promptIdOf = ({ promptId, agentId, at }: Load | Violation): string | undefined =>
    promptId ?? prompts.find((each) => each.agentId === agentId && each.at >= at)?.promptId;

  const loads: ExportRecord[] = [];
  for (const [load, id] of ids) {
    if (load.inherited) continue;
    const { agentId, at, path, scope, reason, parent, trigger, globs, sha256, sourceSha256, tokens, witnesses } = load;
    const common = { id, sessionId, promptId: promptIdOf(load), agentId, at, machine, project, root, path };
    const details = { scope, reason, parent, trigger, globs, sha256, sourceSha256, tokens, witnesses };
    loads.push({ type: 'load', ...common, ...details });
  }
  const loadIds = new Map(violations.length > 0 ? [...ids].map(([load, id]) => [loadKey(load), id]) : []);
  const violationRecords = violations.map((violation): ExportRecord => {
    const id = hashId(sessionId, loadIds.get(loadKey(violation)) ?? loadKey(violation), violation.verdict);
    return { type: 'violation', id, ...violation, promptId: promptIdOf(violation), machine };
  });
  const { home, realHome, realClaudeDir } = session;
  const records = [
    ...loads,
    ...violationRecords,
    ...gapRecords(session, gaps, machine),
    ...controlRecords(session, machine, isOutOfScope),
  ];
  return home === undefined ? records : hideHome(records, { home, realHome, realClaudeDir });
}

/** Removes a violation's diff unless diffs are enabled. */
export function applyDiffSetting(record: ExportRecord, diffs: boolean): ExportRecord {
  return diffs || record.type !== 'violation' ? record : { ...record, diff: undefined };
}
