import { totalTokens } from '../../loader/context/entry.js';
import { listSessions, readLedgerTexts, type SessionRow } from '../../observe/ledger/queries.js';
import { type LaunchTokens, launchTokens, notesInContext } from '../../observe/reports/session.js';
import { contextAtStep, idsMatchingPrefix, snapshotAtPrompt } from '../../observe/reports/snapshot.js';
import { countUngatedPrompts } from '../../observe/sessions/control-wording.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import type {
  ChangeNote,
  Compaction,
  Gap,
  Load,
  Session,
  SessionText,
  UnsentLoad,
} from '../../observe/sessions/session.js';
import { HttpError } from '../access.js';
import { withheldTexts } from '../own-records.js';
import type { ServerContext } from '../server-context.js';
import { type FilterQuery, resolveFilter } from './filter.js';
import { type FileTrack, PromptChart } from './sessions-chart.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

const SESSIONS_PER_PAGE = 50;
const PROMPTS_PER_PAGE = 50;
const MAX_FILES = 1000;
const MAX_FILES_PER_EVENT = 50;

export interface SessionListQuery extends FilterQuery {
  id?: string;
  before?: string;
}

export interface SessionList {
  sessions: SessionRow[];
  /** The value of `before` that requests the next page, if there is one. */
  next?: string;
}

/** Pages by a cursor (end time and id) instead of an offset, so that new sessions do not shift a page. */
export async function listSessionPage(
  server: ServerContext,
  { id, before, ...query }: SessionListQuery,
): Promise<SessionList> {
  const [ended = '', ...rest] = before?.split('_') ?? [];
  const rows = await listSessions(server.ledger, {
    ...(id?.trim() ? { prefix: id.trim() } : await resolveFilter(server, query)),
    before: before === undefined ? undefined : { ended, id: rest.join('_') },
    // One extra row shows whether a next page exists. Another may be NO_SESSION, which is not listed.
    limit: SESSIONS_PER_PAGE + 2,
  });
  const sessions = rows.filter((row) => row.id !== NO_SESSION);
  const last = sessions.length > SESSIONS_PER_PAGE ? sessions[SESSIONS_PER_PAGE - 1] : undefined;
  return { sessions: sessions.slice(0, SESSIONS_PER_PAGE), next: last && `${last.ended}_${last.id}` };
}

export async function readStoredText({ ledger, local }: ServerContext, sha256: string): Promise<{ text: string }> {
  const text = (await readLedgerTexts(ledger, [sha256])).get(sha256);
  if (text === undefined)
    throw new HttpError(404, 'The ledger has only the hash of this text. It stayed on its machine, or was pruned.');
  if (!local && (await withheldTexts(ledger.store, [sha256])).has(sha256))
    throw new HttpError(404, 'This text is private to its machine, so a collector serves only its hash.');
  // Ledgers written by version 0.1.0 can hold credentials.
  return { text: redactCredentials(text) };
}

export interface SelectedPrompt {
  /** The position of the prompt among the agent's prompts. */
  index: number;
  tokens: number;
  /** `since` is the index of the prompt in which the file loaded. */
  loads: TruncatedList<Load & { since: number }>;
  /** The texts other than instruction files, the largest first. `tokens` includes them. */
  texts: TruncatedList<SessionText>;
  notes: TruncatedList<ChangeNote>;
}

type GateAction = Session['gate'][number];
type SessionFields = 'id' | 'project' | 'root' | 'cwd' | 'home' | 'started' | 'ended' | 'client' | 'model' | 'fork';

export interface SessionDetail extends Pick<Session, SessionFields | 'agents' | 'requests' | 'filesOnly' | 'controls'> {
  /** Absent for the main agent. `gate` and `gaps` cover the whole session, and the other lists only this agent. */
  agentId?: string;
  /** `tokens` is the number of tokens in context at the end of the prompt. */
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
  unsent: TruncatedList<UnsentLoad>;
  gate: TruncatedList<Omit<GateAction, 'files'> & { files: TruncatedList<GateAction['files'][number]> }>;
  /** How many of the main agent's prompts no gate is known to have seen. */
  ungated: number;
  gaps: TruncatedList<Gap>;
}

/** Selects the prompt whose id starts with `at`. The default is the last prompt, or else the session's end. */
function selectPrompt(session: Session, chart: PromptChart, at?: string, agentId?: string): SelectedPrompt | undefined {
  const ids = chart.prompts.map(({ promptId }) => promptId);
  const [id, ...others] = at === undefined ? ids.slice(-1) : idsMatchingPrefix(ids, at);
  if (at !== undefined && (id === undefined || others.length > 0)) return undefined;
  const step = Number.MAX_SAFE_INTEGER;
  const snapshot =
    id === undefined
      ? { at: { time: session.ended, agentId }, ...contextAtStep(session, step, agentId) }
      : snapshotAtPrompt(session, id, agentId);
  const { loads, texts } = snapshot;
  return {
    index: id === undefined ? 0 : ids.indexOf(id),
    tokens: totalTokens([...loads, ...texts]),
    loads: truncateList(
      loads.map((load) => ({ ...load, since: chart.promptIndexOf(load.step) })),
      MAX_FILES,
    ),
    texts: truncateList(
      texts.toSorted((a, b) => b.tokens - a.tokens),
      MAX_FILES,
    ),
    notes: truncateList(notesInContext(session, snapshot)),
  };
}

export function sessionDetail(session: Session, promptPrefix?: string, agentId?: string): SessionDetail {
  const { id, project, root, cwd, home, started, ended, client, model, fork, agents, requests, gate, gaps } = session;
  const fields = { id, project, root, cwd, home, started, ended, client, model, fork, agents, requests };
  if (agentId && !agents.some((agent) => agent.id === agentId))
    throw new HttpError(404, `The session has no subagent "${agentId}". Open it from the list of sessions.`);
  const ofAgent = <T extends { agentId?: string }>(all: T[]): T[] => all.filter((each) => each.agentId === agentId);
  const compactions = ofAgent(session.compactions);
  const chart = new PromptChart({
    prompts: ofAgent(session.prompts),
    loads: ofAgent(session.loads),
    texts: ofAgent(session.texts),
    compactions,
    changeNotes: ofAgent(session.changeNotes),
  });
  const chosen = selectPrompt(session, chart, promptPrefix, agentId);
  const first = Math.floor((chosen?.index ?? 0) / PROMPTS_PER_PAGE) * PROMPTS_PER_PAGE;
  const end = Math.min(first + PROMPTS_PER_PAGE, chart.length);
  const tokens = chart.tokensByPrompt();
  return {
    ...fields,
    agentId,
    chosen,
    filesOnly: session.filesOnly,
    controls: session.controls,
    ungated: countUngatedPrompts(session).ungated,
    launch: launchTokens(session),
    invocations: truncateList(agentId ? ofAgent(session.invocations) : session.invocations),
    prompts: chart.prompts.map(({ promptId, at, inherited }, index) => ({
      id: promptId,
      at,
      tokens: tokens[index] ?? 0,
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
