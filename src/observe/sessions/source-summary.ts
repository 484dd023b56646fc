import { relativeInside } from '../../base/paths.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import { kindOfLoad, kindOfText, type ObservedLaunchContext } from './context.js';
import { costOf, type Session, type SessionText } from './session.js';

// The part of a summary that covers every kind of source. Like the rest, it can be added up over sessions.

/** A skill's or agent's line in a listing, a skill, a hook, or any other source that is not an instruction file. */
export interface SourceSummary
  extends Pick<SessionText, 'kind' | 'name' | 'path' | 'scope' | 'plugin' | 'commandSha256' | 'reads' | 'tokenizer'> {
  /** In how many sessions, and how many times, it was sent. */
  sessions: number;
  sent: number;
  /** Its tokens, multiplied by the requests that carried it. */
  cost: number;
  /** For a skill, an agent or the line that lists one: how often that skill or agent was used. */
  invocations: number;
  /** The size and the time of the latest text. */
  tokens: number;
  bytes: number;
  last: string;
}

/** The figures of one kind of source, or of one plugin. `launch` is the sum over the sessions that show their launch. */
export type GroupSummary = Record<'cost' | 'launch' | 'sessions' | 'invocations', number>;

export interface SourcesSummary {
  sources: Record<string, SourceSummary>;
  kinds: Partial<Record<SourceKind, GroupSummary>>;
  plugins: Record<string, GroupSummary>;
}

const INVOKED_AS: Partial<Record<SourceKind, 'skill' | 'agent'>> = {
  skill: 'skill',
  'skill-listing': 'skill',
  agent: 'agent',
  'agent-listing': 'agent',
};

/** The objects have no prototype, because their keys come from transcripts. */
export function emptySourcesSummary(): SourcesSummary {
  return { sources: Object.create(null), kinds: Object.create(null), plugins: Object.create(null) };
}

function addToGroup(groups: Partial<Record<string, GroupSummary>>, key: string, more: Partial<GroupSummary>): void {
  const sum = groups[key] ?? { cost: 0, launch: 0, sessions: 0, invocations: 0 };
  groups[key] = sum;
  sum.cost += more.cost ?? 0;
  sum.launch += more.launch ?? 0;
  sum.sessions += more.sessions ?? 0;
  sum.invocations += more.invocations ?? 0;
}

export function addSource(sources: SourcesSummary['sources'], key: string, more: SourceSummary): void {
  const known = sources[key];
  if (!known) {
    sources[key] = { ...more };
    return;
  }
  for (const figure of ['sessions', 'sent', 'cost', 'invocations'] as const) known[figure] += more[figure];
  const isLatest = more.last >= known.last;
  if (more.path && (isLatest || !known.path))
    Object.assign(known, { path: more.path, scope: more.scope, plugin: more.plugin });
  if (isLatest)
    Object.assign(known, { tokens: more.tokens, tokenizer: more.tokenizer, bytes: more.bytes, last: more.last });
}

export function addSourcesSummary(
  sum: SourcesSummary,
  { sources = {}, kinds = {}, plugins = {} }: Partial<SourcesSummary>,
): void {
  for (const [key, source] of Object.entries(sources)) addSource(sum.sources, key, source);
  for (const [kind, group] of Object.entries(kinds)) addToGroup(sum.kinds, kind, group);
  for (const [plugin, group] of Object.entries(plugins)) addToGroup(sum.plugins, plugin, group);
}

function countInvocations({ invocations }: Session, summary: SourcesSummary): void {
  const counts = new Map<string, number>();
  for (const { kind, name, plugin, inherited, builtIn } of invocations) {
    if (inherited || builtIn) continue;
    counts.set(`${kind} ${name}`, (counts.get(`${kind} ${name}`) ?? 0) + 1);
    addToGroup(summary.kinds, kind, { invocations: 1 });
    if (plugin) addToGroup(summary.plugins, plugin, { invocations: 1 });
  }
  for (const source of Object.values(summary.sources))
    source.invocations = counts.get(`${INVOKED_AS[source.kind]} ${source.name}`) ?? 0;
}

export function summariseSources(session: Session, launch: ObservedLaunchContext | undefined): SourcesSummary {
  const summary = emptySourcesSummary();
  const { sources, kinds, plugins } = summary;
  const relative = (path: string): string => relativeInside(session.root, path);
  const atLaunch = new Set<unknown>([...(launch?.loads ?? []), ...(launch?.texts ?? [])]);
  for (const load of session.loads)
    addToGroup(kinds, kindOfLoad(load), {
      cost: costOf(load),
      launch: atLaunch.has(load) ? load.tokens : 0,
    });
  for (const text of session.texts) {
    const kind = kindOfText(text);
    const { name, scope, plugin, commandSha256, tokens, bytes, requests, inherited, at } = text;
    if (inherited && requests === 0) continue;
    const figures = { cost: costOf(text), launch: atLaunch.has(text) ? tokens : 0 };
    addToGroup(kinds, kind, figures);
    if (plugin) addToGroup(plugins, plugin, figures);
    const origin = {
      kind,
      name,
      path: text.path && relative(text.path),
      scope,
      plugin,
      commandSha256,
      reads: text.reads?.map(relative),
    };
    const counts = { sessions: 0, sent: inherited ? 0 : 1, cost: figures.cost, invocations: 0 };
    addSource(sources, `${text.kind} ${commandSha256 ?? ''} ${name ?? ''}`, {
      ...origin,
      ...counts,
      tokens,
      tokenizer: text.tokenizer,
      bytes,
      last: at,
    });
  }
  countInvocations(session, summary);
  for (const each of [sources, kinds, plugins].flatMap((table) => Object.values(table))) each.sessions = 1;
  return summary;
}
