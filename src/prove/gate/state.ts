import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { orUndefined } from '../../base/or-undefined.js';
import { isSamePath } from '../../base/paths.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../../base/session-state.js';
import { agentStateKey, type HookCall } from '../../observe/sessions/hook-call.js';
import { TextCollector } from '../../observe/sessions/texts.js';
import { transcriptOfAgent } from '../../observe/sessions/transcripts/find.js';
import {
  continueReplay,
  emptyReplay,
  REPLAY_VERSION,
  type TranscriptReplay,
} from '../../observe/sessions/transcripts/replay.js';
import type { JudgedFile } from '../approval/judge.js';
import type { ExpectedFile } from './inventory.js';

const MAX_TOUCHED = 60;
/** A text that drops out of the list is checked again if it is sent again. */
const MAX_PASSED = 5000;
const MAX_WATCHED_BYTES = 4 << 20;

/** A text in the transcript, with the id of the record that holds it. */
type TranscriptText = JudgedFile & { record?: string };

interface StoredGateState extends TranscriptReplay {
  /** True once a prompt has passed since Claude Code last read its launch files. */
  launched?: boolean;
  /** Unapproved launch files that Claude Code has read, and would send with any prompt. */
  unapprovedAtLaunch: ExpectedFile[];
  /** Unapproved files that a refused prompt mentioned. Claude Code counts them as loaded, and may restore them. */
  unapprovedMentions: ExpectedFile[];
  /** Texts in the transcript that are unapproved or have not been checked yet. */
  unapprovedSent: TranscriptText[];
  /** The hash and path of each text that passed. The manifest may have changed by the time the transcript shows it. */
  passed: string[];
  /** The texts that a warning has named since the last start or compaction. */
  warned?: string[];
  /** The on-demand files that were sent, each with its state on disk when it last passed. */
  watched: (Pick<JudgedFile, 'path' | 'scope'> & { stamp?: string })[];
  /** The latest triggers. An automatic compaction can load their rules again. */
  touched: string[];
  /** The offset up to which an earlier build had checked the transcript. */
  checkedUpTo?: number;
}

/** The state of a build whose replay cannot be continued. The first release had other names for three lists. */
interface EarlierGateState extends Partial<StoredGateState> {
  pinned?: ExpectedFile[];
  dormant?: ExpectedFile[];
  slipped?: TranscriptText[];
}

/** Only the replay is discarded. The transcript does not show the rest, and losing it would let unapproved texts pass. */
function readGateState(key: SessionStateKey): StoredGateState {
  const stored = readSessionState<EarlierGateState>(key) ?? {};
  if (stored.version === REPLAY_VERSION) return stored as StoredGateState;
  const { launched, warned, passed = [], watched = [], touched = [] } = stored;
  return {
    ...emptyReplay(),
    unapprovedAtLaunch: stored.unapprovedAtLaunch ?? stored.pinned ?? [],
    unapprovedMentions: stored.unapprovedMentions ?? stored.dormant ?? [],
    unapprovedSent: stored.unapprovedSent ?? stored.slipped ?? [],
    checkedUpTo: stored.cursor?.offset,
    launched,
    warned,
    passed,
    watched,
    touched,
  };
}

function passedKey({ path, sha256 }: Pick<JudgedFile, 'path' | 'sha256'>): string {
  return `${sha256} ${path}`;
}

/**
 * What the gate remembers about one agent. When hooks run in parallel, the last one to finish overwrites the others'
 * state. Its cursor is saved too, so the next hook finds the others' loads in the transcript.
 */
export class GateState {
  readonly state: StoredGateState;
  private readonly key: SessionStateKey;
  private readonly saved: string;

  constructor(private readonly call: HookCall) {
    this.key = agentStateKey(call, 'gate');
    this.state = readGateState(this.key);
    this.saved = JSON.stringify(this.state);
  }

  /** The texts in the transcript that have not passed the gate. They stay in `unapprovedSent` until they do. */
  uncheckedTexts(): JudgedFile[] {
    const { state, key } = this;
    const texts = this.readNewTexts();
    if (texts.length === 0) return state.unapprovedSent;
    // A subagent gets the launch files as its parent read them, which may have been before the latest approval.
    const passedToParent = key.agent ? readGateState({ ...key, agent: undefined }).passed : [];
    const known = new Set([...state.passed, ...passedToParent, ...state.unapprovedSent.map(passedKey)]);
    for (const text of texts) {
      if (!known.has(passedKey(text))) state.unapprovedSent.push(text);
      known.add(passedKey(text));
    }
    return state.unapprovedSent;
  }

  /**
   * Whether a fork inherited this text from a session whose gate let it pass. Not every version of Claude Code names
   * the parent, but a fork's records keep their ids.
   */
  wasPassedToParent(text: TranscriptText): boolean {
    const { record } = text;
    if (!record || this.key.agent) return false;
    const folder = dirname(this.call.transcriptPath);
    return (orUndefined(() => readdirSync(folder)) ?? []).some((name) => {
      const session = basename(name, '.jsonl');
      const passed = session === this.key.session ? [] : readGateState({ ...this.key, session }).passed;
      return passed.includes(passedKey(text)) && orUndefined(() => readFileSync(join(folder, name)).includes(record));
    });
  }

  /** The watched files that have changed on disk. Claude Code will send their changed lines. */
  changedFiles(): { file: JudgedFile; source: string; settle(): void }[] {
    return this.state.watched.flatMap((watched) => {
      const { path, scope } = watched;
      const stat = orUndefined(() => statSync(path, { throwIfNoEntry: false }));
      const stamp = stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
      if (!stat?.isFile() || stamp === watched.stamp) return [];
      const texts = new TextCollector();
      const sourceSha256 = texts.addSource(stat.size > MAX_WATCHED_BYTES ? '' : readFileSync(path, 'utf8'));
      const file = { path, scope, reason: 'restored', lazy: true, sourceSha256 };
      return [{ file, source: texts.byHash[sourceSha256] ?? '', settle: () => Object.assign(watched, { stamp }) }];
    });
  }

  /** Records that these files are being sent to the model. `text` is the hash of the text that is expected. */
  markPassed(files: (JudgedFile & { text?: string })[], triggers: string[] = []): void {
    const { state } = this;
    const hashed = files.map(({ path, text, sha256 }) => ({ path, sha256: text ?? sha256 }));
    const keys = hashed.filter(({ sha256 }) => sha256).map(passedKey);
    state.passed = [...new Set([...state.passed, ...keys])].slice(-MAX_PASSED);
    for (const file of files) if (file.lazy && file.text) this.watch(file);
    state.touched = [...state.touched.filter((path) => !triggers.includes(path)), ...triggers].slice(-MAX_TOUCHED);
  }

  save(): void {
    if (JSON.stringify(this.state) !== this.saved) writeSessionState(this.key, this.state);
  }

  private readNewTexts(): TranscriptText[] {
    const { state, call, key } = this;
    const transcript = transcriptOfAgent(call.transcriptPath, key.agent);
    if (!transcript) return [];
    // In the part from before this gate, a text that a compaction has dropped from the context needs no check.
    const isBeforeGate = !state.cursor && !state.launched && !key.agent;
    const historyEnd = state.checkedUpTo ?? (isBeforeGate ? Infinity : 0);
    let texts: TranscriptText[] = [];
    continueReplay(state, transcript, call.home, (record, { dropped }) => {
      if (dropped && record.offset < historyEnd) {
        const droppedRecords = new Set<string | undefined>(dropped.map(({ uuid }) => uuid));
        texts = texts.filter((text) => !droppedRecords.has(text.record));
      }
      if (!('files' in record)) return;
      for (const { path, scope, sha256 } of record.files ?? []) {
        if (record.kind === 'lazy') this.watch({ path, scope });
        // The transcript does not show the route, so only the text is checked, as it is for a restored file.
        texts.push({ path, scope, sha256, reason: 'restored', lazy: record.kind !== 'launch', record: record.uuid });
      }
    });
    state.checkedUpTo = undefined;
    return texts;
  }

  private watch({ path, scope }: Pick<JudgedFile, 'path' | 'scope'>): void {
    if (!this.state.watched.some((each) => isSamePath(each.path, path))) this.state.watched.push({ path, scope });
  }
}
