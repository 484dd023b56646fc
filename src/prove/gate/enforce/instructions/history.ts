import { checksum } from '../../../../base/checksum.js';
import { getOrCreate } from '../../../../base/collections.js';
import { pathKey } from '../../../../base/paths.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../../../../base/session-state.js';
import { agentStateKey, type HookCall } from '../../../../observe/sessions/hook-call.js';
import type { JudgedFile } from '../../../approval/judge.js';

const MAX_TRIGGERS = 60;
const MAX_WITHHELD_PATHS = 2000;

/** What the model has of a file, where that is not what Claude Code believes. */
interface Difference {
  /** The hash of the source that was sent. Absent when the file was withheld. */
  sent?: string;
  /** True when briefed sent the file without being offered it, so that Claude Code may still offer a copy. */
  isAdded?: boolean;
  /** The file to whose attachment it was added, if any. */
  importer?: string;
}

/** What has happened in one agent's conversation. Without the parts that are only in memory, more is withheld. */
export class AgentHistory {
  /** The files that calls and mentions touched most recently, newest first. */
  triggers: string[] = [];
  /** The trigger that loaded each on-demand file, by key. It outlasts its place in `triggers`. */
  readonly loadedBy = new Map<string, string>();
  /** The keys of the files that a tool opened or a prompt mentioned. */
  readonly opened = new Set<string>();
  /** The keys of the mentioned files whose attachment has not come yet, once for each mention. */
  readonly mentions: string[] = [];
  /** The on-demand files that Claude Code has offered, by key. It watches and restores them, even if they were withheld. */
  readonly offered = new Map<string, JudgedFile>();
  /** The keys of the files in `offered` that came after the last compaction. */
  readonly loaded = new Set<string>();
  private differences: Map<string, Difference>;

  constructor(private readonly key: SessionStateKey) {
    this.differences = new Map(readSessionState<[string, Difference][]>(key));
  }

  get hasDifferences(): boolean {
    return this.differences.size > 0;
  }

  noteTriggers(paths: string[]): void {
    this.triggers = [...new Set([...paths, ...this.triggers])].slice(0, Math.max(MAX_TRIGGERS, paths.length));
    for (const path of paths) this.opened.add(pathKey(path));
  }

  noteOffer(route: JudgedFile): void {
    this.offered.set(pathKey(route.path), route);
    this.loaded.add(pathKey(route.path));
  }

  /** Whether an attachment for this path belongs to a mention. Each mention answers for one attachment. */
  takeMention(path: string): boolean {
    const index = this.mentions.indexOf(pathKey(path));
    if (index >= 0) this.mentions.splice(index, 1);
    return index >= 0;
  }

  differenceOf(path: string): Difference | undefined {
    return this.differences.get(pathKey(path));
  }

  setDifference(path: string, difference: Difference | undefined): void {
    if (JSON.stringify(difference) === JSON.stringify(this.differenceOf(path))) return;
    if (difference) this.differences.set(pathKey(path), difference);
    else this.differences.delete(pathKey(path));
    writeSessionState(this.key, [...this.differences]);
  }

  noteCompaction(): void {
    this.loaded.clear();
    if (!this.hasDifferences) return;
    this.differences.clear();
    writeSessionState(this.key, []);
  }
}

const histories = new Map<string, AgentHistory>();

export function historyOf(call: HookCall): AgentHistory {
  const key = agentStateKey(call, 'instructions');
  return getOrCreate(histories, JSON.stringify(key), () => new AgentHistory(key));
}

/** These paths are stored for the project, because a fork inherits attachments but not its parent's session id. */
function withheldKey({ data }: HookCall, cwd: string): SessionStateKey {
  return { data, session: `project-${checksum(cwd)}`, owner: 'withheld' };
}

export function wasEverWithheld(call: HookCall, cwd: string, path: string): boolean {
  return readSessionState<string[]>(withheldKey(call, cwd))?.includes(pathKey(path)) === true;
}

/** An import can have any name, so this is the only sign that a later restore of it is an instruction file. */
export function rememberWithheld(call: HookCall, cwd: string, paths: string[]): void {
  if (paths.length === 0) return;
  const key = withheldKey(call, cwd);
  const known = new Set([...(readSessionState<string[]>(key) ?? []), ...paths.map((path) => pathKey(path))]);
  writeSessionState(key, [...known].slice(-MAX_WITHHELD_PATHS));
}
