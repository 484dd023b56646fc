import { statSync } from 'node:fs';
import { join } from 'node:path';
import { currentProjectNames, identifyProject } from '../../base/git/project-identity.js';
import { isSamePath } from '../../base/paths.js';
import type { ContextEntry } from '../../loader/context/entry.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { type ConfiguredHook, configuredHooks } from '../../loader/plugins/hooks.js';
import type { SourceSummary } from '../sessions/source-summary.js';
import type { SessionsSummary } from '../sessions/summary.js';
import { sha256Of } from '../sessions/texts.js';

/** The latest output of one hook, or the latest instructions of one MCP server. `last` is when it was sent. */
type ObservedSize = Pick<SourceSummary, 'kind' | 'name' | 'commandSha256' | 'plugin' | 'tokens' | 'bytes' | 'last'>;

const SEARCHED_SESSIONS = 10;

async function readLatestSummaries(database: string, folder: string): Promise<Partial<SessionsSummary>[]> {
  const { openSqlite } = await import('../ledger/sqlite.js');
  const store = await openSqlite(database);
  try {
    const rows = await store.db
      .selectFrom('sessions')
      .select('summary')
      .where('project', 'in', currentProjectNames(identifyProject(folder)))
      .where('used', '=', 1)
      .orderBy('ended', 'desc')
      .limit(SEARCHED_SESSIONS)
      .execute();
    return rows.map(({ summary }) => JSON.parse(summary));
  } finally {
    await store.close();
  }
}

/**
 * The last observed size of each hook's output and each MCP server's instructions, in the project's latest sessions. It
 * reads only what the ledger in `data` already has, and creates nothing. The list is empty without a readable ledger.
 */
export async function lastObservedSizes(data: string, folder: string): Promise<ObservedSize[]> {
  const database = join(data, 'ledger.db');
  const latest = new Map<string, ObservedSize>();
  try {
    if (!statSync(database, { throwIfNoEntry: false })?.size) return [];
    for (const { sources = {} } of await readLatestSummaries(database, folder))
      for (const [key, { kind, name, commandSha256, plugin, tokens, bytes, last }] of Object.entries(sources))
        if ((kind === 'hook-output' || kind === 'mcp-instructions') && !latest.has(key))
          latest.set(key, { kind, name, commandSha256, plugin, tokens, bytes, last });
  } catch {
    // These sizes only add to a prediction. The commands that depend on the ledger report what is wrong with it.
  }
  return [...latest.values()];
}

/** Undefined unless the entry can be told from every other source, so that no hook is shown with another's size. */
function sizeOf(entry: ContextEntry, hooks: ConfiguredHook[], sizes: ObservedSize[]): ObservedSize | undefined {
  const named = sizes.filter(({ kind, name }) => kind === entry.kind && name === entry.name);
  if (entry.kind !== 'hook-output') return named[0];
  const ofEvent = hooks.filter(({ event, off }) => event === entry.name && !off);
  const [hook, ...others] = ofEvent.filter(({ path, line }) => isSamePath(path, entry.path) && line === entry.line);
  if (!hook || others.length > 0) return undefined;
  const hash = hook.command && sha256Of(hook.command.toWellFormed());
  // A transcript does not always say which hook gave an output. That leaves no doubt if the event has only one.
  return named.find(({ commandSha256 }) => (commandSha256 ? commandSha256 === hash : ofEvent.length === 1));
}

/** Adds `lastObserved` to the entries whose size cannot be predicted. `data` is briefed's data folder. */
export async function withLastObserved(
  entries: ContextEntry[],
  context: LaunchContext,
  data: string,
): Promise<ContextEntry[]> {
  if (entries.every(({ tokens }) => tokens !== null)) return entries;
  const sizes = await lastObservedSizes(data, context.cwd);
  const hooks = configuredHooks(context);
  return entries.map((entry) => {
    const size = entry.tokens === null ? sizeOf(entry, hooks, sizes) : undefined;
    return size ? { ...entry, lastObserved: { tokens: size.tokens, at: size.last } } : entry;
  });
}
