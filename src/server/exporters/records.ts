import { hash } from 'node:crypto';
import type { OutputName } from '../../observe/ledger/schema.js';
import type { GatedText } from '../../observe/sessions/observation.js';
import { hideHome } from '../../observe/sessions/privacy/home.js';
import type { Load, Session, SessionControl } from '../../observe/sessions/session.js';
import type { Violation } from '../../prove/audit/types.js';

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
type GateFields = Pick<Session['gate'][number], 'action' | 'occasion'> & Partial<Omit<GatedText, 'sentSize'>>;

export type ExportRecord =
  FileRecord | (SessionFields & (({ type: 'gate' } & GateFields) | ({ type: 'control' } & SessionControl)));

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

function controlRecords(session: Session, machine: string | undefined): ExportRecord[] {
  const { id: sessionId, project, root } = session;
  const common = { sessionId, machine, project, root };
  const controls = session.controls.map((control): ExportRecord => {
    return { type: 'control', id: hashId(sessionId, { ...control, at: undefined }), ...common, ...control };
  });
  const actions = session.gate.flatMap(({ at, agent: agentId, promptId, action, occasion, files }) => {
    const texts: Partial<GatedText>[] = files.length > 0 ? files : [{}];
    return texts.map(({ sentSize: _, ...text }, index): ExportRecord => {
      const id = hashId(sessionId, at, agentId, action, occasion, index, text.offeredSha256 ?? text.sourceSha256);
      return { type: 'gate', id, ...common, at, agentId, promptId, action, occasion, ...text };
    });
  });
  return [...controls, ...actions];
}

/** Builds the records for the given violations, the loads that the session did not inherit, and its gate. */
export function exportRecords(session: Session, violations: Violation[], machine: string | undefined): ExportRecord[] {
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
  const records = [...loads, ...violationRecords, ...controlRecords(session, machine)];
  return home === undefined ? records : hideHome(records, { home, realHome, realClaudeDir });
}

/** Removes a violation's diff unless diffs are enabled. */
export function applyDiffSetting(record: ExportRecord, diffs: boolean): ExportRecord {
  return diffs || record.type !== 'violation' ? record : { ...record, diff: undefined };
}

export interface DeliveryFailure {
  /** 0 if the receiver did not answer. */
  status: number;
  /** How often these records have been tried, including this time. */
  attempts: number;
  /** How many of the output's requests have failed in a row, and when the first did. */
  failures: number;
  failingSince: string;
}

/** Where an output sends its records, and the protocol that the receiver speaks. */
export interface ExportDestination {
  name: OutputName;
  url: URL;
  batchSize: number;
  timeoutMs: number;
  accepts(record: ExportRecord): boolean;
  buildRequest(records: ExportRecord[]): { headers: Record<string, string>; body: string };
  /** Whether a request that failed with this HTTP status may be sent again. */
  isRetryable(status: number): boolean;
  /** Says, as a sentence, why nothing more should be sent after this failure. */
  reasonToDisable?(failure: DeliveryFailure): string | undefined;
  /** Finds the receiver's own account of a failure in the body of its response, and returns it as a sentence. */
  explanationIn?(body: string): string | undefined;
  /** Finds a warning in the body of a successful response. The result completes "The receiver ...". */
  warningIn?(body: string): string | undefined;
}

export interface ExportSettings {
  destinations: ExportDestination[];
  /** Whether a violation is sent with its diff. No other field holds the text of a file. */
  diffs: boolean;
  /** How long a load that only a hook reported waits for its transcript before it is sent. */
  holdSeconds: number;
}
