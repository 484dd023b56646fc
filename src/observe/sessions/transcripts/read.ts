import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { checksum } from '../../../base/checksum.js';
import { diskSpelling, hasOtherSpellings } from '../../../base/disk-spelling.js';
import { resolveHomeLinks } from '../../../base/home-links.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { nonEmptyString } from '../hook-event.js';
import type { ObservationItem, TranscriptObservation } from '../observation.js';
import { PathSpeller } from '../path-speller.js';
import { toStorable } from '../storable.js';
import { sha256Of, TextCollector } from '../texts.js';
import type { RecordSurroundings, SubagentFacts } from './context/types.js';
import { type ExtractedRecord, type ExtractorMemory, extractRecord } from './extract.js';
import type { TranscriptFile } from './find.js';
import { launchInRequestCopy } from './launch-evidence.js';
import { MAX_LINE_BYTES, type RawLine, readLinesFrom } from './lines.js';
import { sessionOriginOf } from './origin.js';
import { canSkipLine, indexOfJoinedRecord } from './prefilter.js';
import { MalformedRecordError, parseRecord, type RecordFields } from './record.js';
import { revisionOf } from './revision.js';

/** Raising it makes briefed read all transcripts again. Derivation uses the latest reading of each record. */
export const EXTRACTOR_VERSION = 2;

/** Finds the texts of a record that are not instruction files. The hooks that run at every tool call do without one. */
export type ContextExtractor = (
  record: RecordFields,
  surroundings: RecordSurroundings,
  texts: TextCollector,
  agentId: string | undefined,
) => Extract<ExtractedRecord, { kind: 'context' }> | undefined;

const BATCH_LIMITS = { items: 2000, characters: 4 << 20 };

/** How far a transcript has been read. Ledgers and hooks store it as JSON, so its fields must not change. */
export interface TranscriptCursor {
  extractor: number;
  offset: number;
  /** A checksum of the bytes just before the offset, to detect that the file was replaced. */
  mark: string;
  memory: ExtractorMemory;
  /** The time of the latest record. Absent until the first record of the conversation. */
  at?: string;
  /** True when the line at the offset was incomplete, and has been reported as unreadable. */
  torn?: boolean;
}

export interface TranscriptBatch {
  items: ObservationItem[];
  /** Where to continue once the items are stored. */
  cursor: TranscriptCursor;
}

function checksumBefore(fd: number, offset: number): string {
  const bytes = Buffer.alloc(Math.min(offset, 512));
  const read = readSync(fd, bytes, 0, bytes.length, offset - bytes.length);
  return checksum(bytes.toString('latin1', 0, read));
}

function recordTime({ timestamp }: RecordFields): string | undefined {
  const time = new Date(nonEmptyString(timestamp) ?? Number.NaN);
  return time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999 ? time.toISOString() : undefined;
}

function toIdPart(uuid: string): string {
  return /^[\w-]{1,64}$/.test(uuid) ? uuid : sha256Of(uuid);
}

class TranscriptReader {
  items: ObservationItem[] = [];
  characters = 0;
  private facts: SubagentFacts | undefined;
  private speller: PathSpeller | undefined;

  constructor(
    private readonly transcript: TranscriptFile,
    private readonly home: string,
    readonly cursor: TranscriptCursor,
    private readonly extractContext?: ContextExtractor,
  ) {}

  read({ offset, bytes, next }: RawLine): void {
    const { cursor } = this;
    const mayBeSkipped = next !== undefined && !cursor.torn && !this.awaitsLaunch();
    const isSkipped =
      bytes && mayBeSkipped && canSkipLine(bytes, cursor.memory.awaited, this.extractContext !== undefined);
    const record = isSkipped || !bytes ? undefined : parseRecord(bytes);
    if (record) {
      if (cursor.torn) this.add(offset, { kind: 'mended' });
      this.addRecord(record, offset);
    } else if (!isSkipped) {
      const cause = bytes ? 'it is torn or not JSON' : `it is longer than ${MAX_LINE_BYTES >> 20} MiB`;
      this.add(offset, { kind: 'unreadable', cause });
      const joinedAt = bytes && next !== undefined ? indexOfJoinedRecord(bytes) : -1;
      const rest = bytes && joinedAt > 0 && parseRecord(bytes.subarray(joinedAt));
      if (rest) this.addRecord(rest, offset + joinedAt);
    }
    cursor.torn = !record && next === undefined;
    cursor.offset = next ?? (record && bytes ? offset + bytes.length : offset);
  }

  /** Until the main agent's launch record or first answer, any line may show what the launch held. */
  private awaitsLaunch(): boolean {
    const { launch, message } = this.cursor.memory;
    return !this.transcript.agent && message === undefined && (launch === undefined || launch === 'empty');
  }

  private addRecord(record: RecordFields, offset: number): void {
    const { cursor, transcript, home } = this;
    const isConversation = ['user', 'assistant', 'attachment', 'system'].includes(record.type as string);
    const uuid = nonEmptyString(record.uuid) ?? (isConversation ? `at-${offset}` : undefined);
    const at = recordTime(record);
    if (this.awaitsLaunch()) cursor.memory.launch = launchInRequestCopy(record) ?? cursor.memory.launch;
    if (!uuid) {
      if (record.type === 'fork-context-ref') this.add(offset, { kind: 'forked' });
      if (record.operation === 'enqueue' && !cursor.at && at) this.add(offset, { kind: 'opened' }, at);
      if (record.type === 'agent-setting') this.contextMemory().mainAgent = nonEmptyString(record.agentSetting);
      // A record of an unknown type may send text without having an id.
      if (record.rendered) this.addContext(record, offset, `at-${offset}`, false);
      return;
    }
    const isFirst = !cursor.at;
    cursor.at = at ?? this.latestTime();
    this.speller ??= this.createSpeller(record);
    if (isFirst && !transcript.agent) this.addPlace(record);
    const texts = new TextCollector();
    try {
      const extracted = extractRecord(record, { session: transcript.session, home, memory: cursor.memory, texts });
      if (extracted?.kind === 'prompt' && transcript.agent) extracted.agentType = this.subagentFacts().type;
      if (extracted) this.add(offset, extracted, cursor.at, { uuid, record, texts });
      this.addContext(record, offset, uuid, isFirst);
    } catch (error) {
      // One bad record must not stop the reading. The message of any other error could quote private text.
      const cause = error instanceof MalformedRecordError ? error.message : 'it has an unexpected form';
      this.add(offset, { kind: 'unreadable', cause });
    }
  }

  private createSpeller(record: RecordFields): PathSpeller | undefined {
    if (!hasOtherSpellings()) return undefined;
    const { memory } = this.cursor;
    memory.startFolder ??= nonEmptyString(record.cwd);
    return memory.startFolder ? new PathSpeller(memory.startFolder, this.home) : undefined;
  }

  private addContext(record: RecordFields, offset: number, uuid: string, isFirst: boolean): void {
    if (!this.extractContext) return;
    const { agent } = this.transcript;
    const texts = new TextCollector();
    const subagent = agent ? this.subagentFacts() : undefined;
    const surroundings = { memory: this.contextMemory(), home: this.home, subagent, isFirst };
    const extracted = this.extractContext(record, surroundings, texts, agent);
    if (extracted) this.add(offset, extracted, this.latestTime(), { uuid, record, texts });
  }

  private contextMemory(): RecordSurroundings['memory'] {
    this.cursor.memory.context ??= {};
    return this.cursor.memory.context;
  }

  private add(
    offset: number,
    extracted: ExtractedRecord,
    at = this.latestTime(),
    source?: { uuid: string; record: RecordFields; texts: TextCollector },
  ): void {
    const { session, agent } = this.transcript;
    const texts = source?.texts.byHash;
    const suffix = extracted.kind === 'context' ? '.context' : '';
    const name = source ? toIdPart(source.uuid) + suffix : `${extracted.kind}.${offset}`;
    const fields = { session, agent, at, offset, uuid: source?.uuid, extractor: EXTRACTOR_VERSION };
    const observation = toStorable({
      ...(this.speller?.observation(extracted) ?? extracted),
      ...fields,
    }) as TranscriptObservation;
    this.items.push({
      id: `${session}:${agent ?? ''}:${name}:${revisionOf(extracted, source?.record)}`,
      observation,
      texts,
    });
    for (const sha256 in texts) this.characters += texts[sha256]?.length ?? 0;
  }

  private latestTime(): string {
    return this.cursor.at ?? new Date(this.transcript.mtimeMs).toISOString();
  }

  private addPlace(record: RecordFields): void {
    const written = nonEmptyString(record.cwd);
    const { session } = this.transcript;
    if (!written) return;
    const cwd = this.speller?.file(written) ?? written;
    const home = diskSpelling(this.home);
    const { commonDir: _, ...origin } = sessionOriginOf(this.transcript.path, cwd);
    const place = { kind: 'place', session, at: this.latestTime(), ...origin, cwd, home } as const;
    this.items.push({ id: `${session}:place`, observation: toStorable({ ...place, ...resolveHomeLinks(home) }) });
  }

  private subagentFacts(): SubagentFacts {
    if (this.facts) return this.facts;
    const path = this.transcript.path.replace(/\.jsonl$/, '.meta.json');
    const { agentType, isBuiltIn } = orUndefined(() => parseRecord(readFileSync(path))) ?? {};
    this.facts = { type: nonEmptyString(agentType), isBuiltIn: typeof isBuiltIn === 'boolean' ? isBuiltIn : undefined };
    return this.facts;
  }
}

/**
 * Yields a transcript's observations from a cursor on, in batches of bounded size. The last batch may be empty.
 * @throws the system's error when the file cannot be read.
 */
export function* readTranscript(
  transcript: TranscriptFile,
  from: TranscriptCursor | undefined,
  home: string,
  extractContext?: ContextExtractor,
): Generator<TranscriptBatch> {
  const fd = openSync(transcript.path, 'r');
  try {
    const canContinue = from?.extractor === EXTRACTOR_VERSION && from.mark === checksumBefore(fd, from.offset);
    const start = { extractor: EXTRACTOR_VERSION, offset: 0, mark: '', memory: { scopes: [], awaited: [] } };
    const reader = new TranscriptReader(transcript, home, canContinue ? structuredClone(from) : start, extractContext);
    const batch = (): TranscriptBatch => {
      const { items, cursor } = reader;
      reader.items = [];
      reader.characters = 0;
      return { items, cursor: { ...structuredClone(cursor), mark: checksumBefore(fd, cursor.offset) } };
    };
    for (const line of readLinesFrom(fd, reader.cursor.offset)) {
      reader.read(line);
      if (reader.items.length >= BATCH_LIMITS.items || reader.characters >= BATCH_LIMITS.characters) yield batch();
    }
    yield batch();
  } finally {
    closeSync(fd);
  }
}
