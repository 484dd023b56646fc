import { uniqueBy } from '../../base/collections.js';
import { absoluteFrom, isSamePath } from '../../base/paths.js';
import type { ContextSnapshot } from '../../observe/reports/snapshot.js';
import { gatedTextLabel } from '../../observe/sessions/control-wording.js';
import type { GatedText } from '../../observe/sessions/observation.js';
import type { ChangeNote, Load, Session, SessionText } from '../../observe/sessions/session.js';
import { isStoredText, storedTextsOfRewrite } from '../../observe/sessions/texts.js';
import { manifestPathOf } from '../../prove/approval/manifest-paths.js';
import type { SessionFinding } from './sessions-findings.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

const MAX_TEXTS = 20;

type GateAction = Session['gate'][number];

/** What the gate did about one text. `offered` and `sent` are the hashes of the texts that a ledger may hold. */
export interface GatedFile extends Pick<GateAction, 'action' | 'at'>, Pick<GatedText, 'verdict'> {
  offered?: string;
  sent?: string;
}

/** Everything that a session has on record about one file at one moment. */
export interface SelectedFile {
  /** The file's absolute path. A text without a known file is named by its kind and name. */
  path: string;
  loads: TruncatedList<Load>;
  texts: TruncatedList<SessionText & { isStored: boolean }>;
  notes: TruncatedList<ChangeNote>;
  gate: TruncatedList<GatedFile>;
  findings: TruncatedList<SessionFinding>;
}

export interface FileQuery {
  /** An absolute path, a path as the audit names it, or the label of a text without a file. */
  file: string;
  /** The time of one event of the file. Without such an event, the texts in context at the selected prompt are shown. */
  time?: string;
}

function gatedFile({ action, at }: GateAction, file: GatedText): GatedFile {
  const stored = storedTextsOfRewrite(file);
  const ifStored = (sha256?: string): string | undefined => stored.find((each) => each === sha256);
  const offered = ifStored(file.offeredSha256) ?? file.sourceSha256;
  return { action, at, verdict: file.verdict, offered, sent: ifStored(file.sentSha256) };
}

export function selectFile(
  session: Session,
  allFindings: SessionFinding[],
  snapshot: ContextSnapshot & { notes: ChangeNote[] },
  { file, time }: FileQuery,
): SelectedFile {
  const { agentId, promptId } = snapshot.at;
  const auditPathOf = (path: string): string =>
    manifestPathOf('project', path, session) ?? manifestPathOf('user', path, session) ?? path;
  const isFile = ({ path = '', kind, name }: { path?: string; kind?: string; name?: string }): boolean =>
    path ? isSamePath(path, file) || auditPathOf(path) === file : gatedTextLabel({ path, kind, name }) === file;
  const findingsOfFile = allFindings.filter(({ path }) => path === file || path === auditPathOf(file));
  // The transcript names no file for most definitions, so only the audit knows which text came from this one.
  const isFileText = (text: SessionText): boolean =>
    isFile(text) || findingsOfFile.some((each) => each.sha256 === text.sha256 && each.text?.kind === text.kind);
  const happenedThen = (each: { at?: string; agentId?: string }): boolean =>
    time !== undefined && each.at === time && each.agentId === agentId;

  const exact = {
    loads: session.loads.filter(happenedThen).filter(isFile),
    texts: [...session.texts, ...session.builtInTexts].filter(happenedThen).filter(isFileText),
    notes: session.changeNotes.filter(happenedThen).filter(isFile),
  };
  const findingsThen = findingsOfFile.filter(happenedThen);
  const isExact = findingsThen.length > 0 || Object.values(exact).some(({ length }) => length > 0);
  const { loads, texts, notes } = isExact
    ? exact
    : {
        loads: snapshot.loads.filter(isFile),
        texts: snapshot.texts.filter(isFileText),
        notes: snapshot.notes.filter(isFile),
      };
  const hashes = new Set([...loads, ...texts, ...notes].map(({ sha256 }) => sha256));
  for (const { sourceSha256 } of loads) hashes.add(sourceSha256);
  hashes.delete(undefined);
  const gated = session.gate.flatMap((action) =>
    action.files
      .filter(isFile)
      .filter(
        ({ sentSha256 }) => action.at === time || hashes.has(sentSha256) || (!isExact && action.promptId === promptId),
      )
      .map((each) => ({ path: each.path, ...gatedFile(action, each) })),
  );
  const findings = isExact ? findingsThen : findingsOfFile.filter(({ sha256 }) => hashes.has(sha256));
  const named = [...loads, ...texts, ...notes, ...gated].find(({ path }) => path)?.path;
  const isInCheckout = findings.length > 0 && !file.startsWith('~/');
  return {
    path: named ?? (isInCheckout ? absoluteFrom(session.root, file) : file),
    loads: truncateList(loads, MAX_TEXTS),
    texts: truncateList(
      texts.map((text) => ({ ...text, isStored: isStoredText(text, text.agentId) })),
      MAX_TEXTS,
    ),
    notes: truncateList(notes, MAX_TEXTS),
    gate: truncateList(
      uniqueBy(gated, ({ action, offered, sent }) => [action, offered, sent].join()),
      MAX_TEXTS,
    ),
    findings: truncateList(findings, MAX_TEXTS),
  };
}
