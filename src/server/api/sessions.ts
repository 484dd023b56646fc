import { listSessions, readLedgerTexts, readSession } from '../../observe/ledger/queries.js';
import { PromptSpans } from '../../observe/reports/prompt-spans.js';
import { type LaunchTokens, launchTokens } from '../../observe/reports/session.js';
import { countUngatedPrompts } from '../../observe/sessions/control-wording.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import type { Compaction, Gap, Session, UnsentLoad } from '../../observe/sessions/session.js';
import { HttpError } from '../access.js';
import { removeWithheldDiffs, withheldTexts } from '../own-records.js';
import type { ServerContext } from '../server-context.js';
import { type FileTrack, PromptChart } from './sessions-chart.js';
import { type SelectedFile, selectFile } from './sessions-file.js';
import { readMarks, readSessionFindings, type SessionFinding } from './sessions-findings.js';
import { describePrompt, findSnapshot, MAX_FILES, type SelectedPrompt } from './sessions-prompt.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

const PROMPTS_PER_PAGE = 50;
const MAX_FILES_PER_EVENT = 50;

export async function readStoredText({ ledger, local }: ServerContext, sha256: string): Promise<{ text: string }> {
  const text = (await readLedgerTexts(ledger, [sha256])).get(sha256);
  if (text === undefined)
    throw new HttpError(404, 'The ledger has only the hash of this text. It stayed on its machine, or was pruned.');
  if (!local && (await withheldTexts(ledger.store, [sha256])).has(sha256))
    throw new HttpError(404, 'This text is private to its machine, so a collector serves only its hash.');
  // Ledgers written by version 0.1.0 can hold credentials.
  return { text: redactCredentials(text) };
}

export interface SessionQuery {
  id: string;
  at?: string;
  agent?: string;
  file?: string;
  time?: string;
}

type GateAction = Session['gate'][number];
type SessionFields = 'id' | 'project' | 'root' | 'cwd' | 'home' | 'started' | 'ended' | 'client' | 'model' | 'fork';

export interface SessionDetail extends Pick<Session, SessionFields | 'agents' | 'requests' | 'filesOnly' | 'controls'> {
  /** Absent for the main agent. `gate` and `gaps` cover the whole session, and the other lists only this agent. */
  agentId?: string;
  /** The name of the token that sent the session to a collector. */
  machine?: string;
  /** `tokens` is the most that was in context together during the prompt. */
  prompts: { id: string; at: string; tokens: number; inherited?: true }[];
  /** The main agent's first launch. Absent when the record does not show it. */
  launch?: LaunchTokens;
  invocations: TruncatedList<Session['invocations'][number]>;
  /** The range of prompts that `lanes` covers. */
  page: [first: number, end: number];
  lanes: TruncatedList<FileTrack>;
  compactions: (Pick<Compaction, 'at' | 'trigger' | 'inherited'> & {
    position: number;
    lost?: TruncatedList<string>;
  })[];
  /** Absent when `at` matches no prompt, or more than one. */
  chosen?: SelectedPrompt;
  file?: SelectedFile;
  /** The stored audit's findings about the files of all agents, without their diffs. */
  findings: TruncatedList<SessionFinding>;
  /** The files that keep left out. */
  omissions: TruncatedList<{ path: string; tokens: number } & Pick<Session['omissions'][number], 'cause' | 'at'>>;
  unsent: TruncatedList<UnsentLoad>;
  gate: TruncatedList<Omit<GateAction, 'files'> & { files: TruncatedList<GateAction['files'][number]> }>;
  /** How many of the main agent's prompts no gate is known to have seen. */
  ungated: number;
  gaps: TruncatedList<Gap>;
}

/** Finds a session by its id, or by the start of it if that is unique. */
async function findSession({ ledger }: ServerContext, id: string): Promise<Session> {
  const exact = id === NO_SESSION ? undefined : await readSession(ledger, id);
  if (exact) return exact;
  const rows = id.trim() ? await listSessions(ledger, { prefix: id.trim(), limit: 3 }) : [];
  const [match, ...others] = rows.filter((row) => row.id !== NO_SESSION);
  if (others.length > 0) throw new HttpError(409, `More than one session's id starts with "${id}".`);
  const session = match && (await readSession(ledger, match.id));
  if (!session) throw new HttpError(404, `No session has the id "${id}", or an id that starts with it.`);
  return session;
}

/** A link to a gate action may not name its subagent. A compaction runs an agent of its own, which has no timeline. */
function selectAgent({ agents, gate }: Session, { agent, time }: SessionQuery): string | undefined {
  const agentId = agent ?? gate.find(({ at }) => at === time)?.agent;
  if (agentId === undefined || agents.some(({ id }) => id === agentId)) return agentId;
  if (gate.some((action) => action.agent === agentId)) return undefined;
  throw new HttpError(404, `The session has no subagent "${agentId}". Open it from the list of sessions.`);
}

function sessionDetail(session: Session, query: SessionQuery, findings: SessionFinding[]): SessionDetail {
  const { id, project, root, cwd, home, started, ended, client, model, fork, agents, requests, gate, gaps } = session;
  const fields = { id, project, root, cwd, home, started, ended, client, model, fork, agents, requests };
  const { at, file, time } = query;
  const agentId = selectAgent(session, query);
  const ofAgent = <T extends { agentId?: string }>(all: T[]): T[] => all.filter((each) => each.agentId === agentId);
  const compactions = ofAgent(session.compactions);
  const chart = new PromptChart({
    prompts: ofAgent(session.prompts),
    loads: ofAgent(session.loads),
    compactions,
    changeNotes: ofAgent(session.changeNotes),
  });
  const snapshot = findSnapshot(session, chart, { at, time, agentId });
  const chosen = snapshot && describePrompt(session, chart, snapshot);
  const first = Math.floor((chosen?.index ?? 0) / PROMPTS_PER_PAGE) * PROMPTS_PER_PAGE;
  const end = Math.min(first + PROMPTS_PER_PAGE, chart.length);
  const spans = new PromptSpans(session, agentId);
  return {
    ...fields,
    agentId,
    chosen,
    file: snapshot && file !== undefined ? selectFile(session, findings, snapshot, { file, time }) : undefined,
    findings: truncateList(findings.map((finding) => ({ ...finding, diff: undefined }))),
    omissions: truncateList(
      session.omissions.flatMap(({ agent, cause, at, omitted }) =>
        agent === agentId ? omitted.map(({ path, tokens }) => ({ path, tokens, cause, at })) : [],
      ),
    ),
    filesOnly: session.filesOnly,
    controls: session.controls,
    ungated: countUngatedPrompts(session).ungated,
    launch: launchTokens(session),
    invocations: truncateList(agentId ? ofAgent(session.invocations) : session.invocations),
    prompts: chart.prompts.map(({ promptId, at, inherited }) => ({
      id: promptId,
      at,
      tokens: spans.peakTokens(promptId),
      inherited,
    })),
    page: [first, end],
    lanes: truncateList(chart.fileTracks(first, end), MAX_FILES),
    compactions: compactions.map(({ at, trigger, inherited, step, lost }) => ({
      at,
      trigger,
      inherited,
      position: chart.positionOf(step),
      lost: lost && truncateList(lost, MAX_FILES_PER_EVENT),
    })),
    unsent: truncateList(ofAgent(session.unsent)),
    gate: truncateList(gate.map((action) => ({ ...action, files: truncateList(action.files, MAX_FILES_PER_EVENT) }))),
    gaps: truncateList(gaps),
  };
}

export async function readSessionDetail(server: ServerContext, query: SessionQuery): Promise<SessionDetail> {
  const session = await findSession(server, query.id);
  const { db } = server.ledger.store;
  const findings = await readSessionFindings(db, session.id);
  const marks = await readMarks(db, [session.id]);
  const detail = sessionDetail(session, query, findings);
  if (!server.local) await removeWithheldDiffs(server.ledger.store, detail.file?.findings.items ?? []);
  return { ...detail, machine: marks.get(session.id)?.machine };
}
