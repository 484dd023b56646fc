import { partitionPoint } from '../../../base/collections.js';
import { isSamePath } from '../../../base/paths.js';
import type { ObservationOf, SentFile, SentText, TranscriptObservation } from '../observation.js';
import { transcriptMarksRewrites } from '../transcripts/version.js';
import { msBetween } from './coverage.js';
import { asReplacement, type RecordedRewrite } from './rewrites.js';

// Claude Code 2.1.300 writes a text to the transcript as if it had been sent, whatever a mod made of it. It asks the mod
// once in each process, just before a request. So a rewrite corrects a text only if it was recorded just before the
// text's first request, and only for as long as that process lasts. A later process must record it again, or else the
// original counts as sent. Newer versions record what was sent, apart from an agent's prompt.

/** A skill's rewrite names no agent, so only its time tells which use of the skill it belongs to. */
const SKILL_TOLERANCE_MS = 60_000;

const END_OF_TIME = '9999-12-31T23:59:59.999Z';

type TextRecord = ObservationOf<'lazy' | 'context' | 'change-note'>;

/** One text of a record, as the transcript has it. */
interface ShownText {
  record: TextRecord;
  text: SentFile | SentText | ObservationOf<'change-note'>;
  kind: string;
}

interface CorrectedText extends ShownText {
  rewrite: RecordedRewrite;
  /** The last prompt in which the rewrite is known to have applied. */
  promptId?: string;
}

function textsOf(record: TranscriptObservation): ShownText[] {
  if (record.kind === 'lazy') return record.files.map((text) => ({ record, text, kind: 'file' }));
  if (record.kind === 'context') return record.entries.map((text) => ({ record, text, kind: text.kind }));
  return record.kind === 'change-note' ? [{ record, text: record, kind: record.kind }] : [];
}

/** Whether a rewrite is about the same file or name, whatever the hashes. */
function hasSameSubject({ record, text, kind }: ShownText, rewrite: RecordedRewrite): boolean {
  if (rewrite.kind !== kind) return false;
  if (record.kind === 'context') return rewrite.name === undefined || rewrite.name === (text as SentText).name;
  const isRaw = record.kind === 'lazy' && record.raw === true;
  const isRawRewrite = rewrite.occasion === 'restore' || rewrite.occasion === 'mention';
  return isSamePath(rewrite.path, text.path) && isRaw === isRawRewrite;
}

/** A copy of the record in which each text is as it was sent. Undefined if nothing of a change note was. */
function withRewrites(record: TextRecord, rewriteOf: (text: object) => RecordedRewrite | undefined) {
  const apply = <T extends object>(text: T, replace: (rewrite: RecordedRewrite, sha256: string) => T): T[] => {
    const rewrite = rewriteOf(text);
    if (!rewrite) return [text];
    return rewrite.sentSha256 ? [replace(rewrite, rewrite.sentSha256)] : [];
  };
  if (record.kind === 'change-note') return apply(record, (_, sha256) => ({ ...record, sha256 }))[0];
  if (record.kind === 'lazy') {
    const files = record.files.flatMap((file) => [
      ...apply(file, (_, sha256) => ({ ...file, sha256, crlfTokens: undefined })),
      ...(rewriteOf(file)?.imports ?? []).flatMap(({ path, scope = file.scope, sentSha256 }) =>
        sentSha256 ? [{ path, scope, sha256: sentSha256 }] : [],
      ),
    ]);
    return { ...record, files };
  }
  const entries = record.entries.flatMap((entry) =>
    apply(entry, (rewrite) => ({ ...asReplacement(entry, rewrite), ...rewrite.sentSize })),
  );
  return { ...record, entries };
}

/** A new record with a copy of the one text, which reached the model at the time `at` in another form than before. */
function sentLater({ record, text }: ShownText, at: string, rewrite?: RecordedRewrite): TextRecord | undefined {
  let alone = record;
  if (record.kind === 'lazy') alone = { ...record, files: [{ ...(text as SentFile) }] };
  if (record.kind === 'context')
    alone = { ...record, entries: [{ ...(text as SentText) }], systemPrompt: undefined, calledSkills: undefined };
  const sent = withRewrites(alone, () => rewrite);
  return sent && { ...sent, at };
}

class TranscriptCorrector {
  private readonly rewriteOf = new Map<object, RecordedRewrite>();
  private readonly output: TranscriptObservation[] = [];
  /** The texts that no request has carried yet, and the corrected ones that are still in context. */
  private waiting: ShownText[] = [];
  private corrected: CorrectedText[] = [];
  private prompt: { promptId?: string; at: string } = { at: '' };
  private marksRewrites = false;
  private lastRequest = { message: '', at: '' };

  constructor(
    private readonly rewrites: RecordedRewrite[],
    private readonly modStarts: Map<string | undefined, string>,
  ) {}

  correct(records: TranscriptObservation[], ownFrom: number): TranscriptObservation[] {
    for (const [index, record] of records.entries()) {
      const isOwn = record.offset >= ownFrom;
      if (record.kind === 'prompt') this.startPrompt(record);
      if (isOwn && record.kind === 'request' && record.message !== this.lastRequest.message) {
        this.settle(record.at, this.prompt.promptId);
        this.lastRequest = record;
      }
      if (record.kind === 'compaction') this.compact(record, records[index + 1], isOwn);
      this.output.push(record);
      for (const shown of textsOf(record)) this.waiting.push(shown);
    }
    // The last request may have failed, or may still be running.
    this.matchWaiting(this.recentRewrites(END_OF_TIME, this.prompt.promptId), this.prompt.promptId);
    return this.output.flatMap((record) =>
      textsOf(record).some(({ text }) => this.rewriteOf.has(text))
        ? (withRewrites(record as TextRecord, (text) => this.rewriteOf.get(text)) ?? [])
        : record,
    );
  }

  private startPrompt(record: ObservationOf<'prompt'>): void {
    if (record.promptId !== this.prompt.promptId) this.prompt = record;
    if (record.client) this.marksRewrites = transcriptMarksRewrites(record.client);
  }

  /** A compaction sends the context too. The id of its prompt first appears in the summary that follows it. */
  private compact(record: ObservationOf<'compaction'>, next: TranscriptObservation | undefined, isOwn: boolean): void {
    const { promptId } = next?.kind === 'prompt' && next.summary ? next : this.prompt;
    if (isOwn) {
      this.settle(record.at, promptId, true);
      this.lastRequest = { message: '', at: record.at };
    }
    const stays = ({ record: holder }: ShownText): boolean =>
      record.preserved.includes(holder.uuid) || (holder.kind === 'context' && holder.systemPrompt === true);
    this.corrected = this.corrected.filter(stays);
    this.waiting = this.waiting.filter(stays);
  }

  /** The rewrites that the current process recorded since the last request. */
  private recentRewrites(until: string, promptId: string | undefined, isCompaction = false): RecordedRewrite[] {
    const promptStart = promptId === this.prompt.promptId ? this.prompt.at : until;
    const processStart = this.modStarts.get(promptId) ?? promptStart;
    const from = partitionPoint(this.rewrites, ({ at }) => at < this.lastRequest.at || at < processStart);
    const end = partitionPoint(this.rewrites, ({ at }) => at <= until);
    return this.rewrites.slice(from, end).filter(({ isOfCompaction }) => isCompaction || !isOfCompaction);
  }

  /** Decides what the request at the time `at` carried. */
  private settle(at: string, promptId: string | undefined, isCompaction = false): void {
    const recent = this.recentRewrites(at, promptId, isCompaction);
    const processStart = this.modStarts.get(promptId);
    this.corrected = this.corrected.filter((each) => {
      if (each.promptId === promptId || (processStart !== undefined && processStart <= each.rewrite.at)) return true;
      const [rewrite] = this.takeRewrites([each], recent).values();
      if (!rewrite || rewrite.sentSha256 !== each.rewrite.sentSha256) {
        const sent = sentLater(each, at, rewrite);
        if (sent) this.output.push(sent);
      }
      if (rewrite) Object.assign(each, { rewrite, promptId });
      return rewrite !== undefined;
    });
    this.matchWaiting(recent, promptId);
  }

  private matchWaiting(recent: RecordedRewrite[], promptId: string | undefined): void {
    for (const [shown, rewrite] of this.takeRewrites(this.waiting, recent)) {
      this.rewriteOf.set(shown.text, rewrite);
      // Claude Code stores a skill as the mod left it, so no later process can send the original.
      if (shown.kind !== 'skill') this.corrected.push({ ...shown, rewrite, promptId });
    }
    this.waiting = [];
  }

  /** Pairs texts with the rewrites that correct them, and removes from `recent` each rewrite that is accounted for. */
  private takeRewrites(texts: ShownText[], recent: RecordedRewrite[]): Map<ShownText, RecordedRewrite> {
    const taken = new Map<ShownText, RecordedRewrite>();
    let unpaired = texts;
    const pair = (fits: (shown: ShownText, rewrite: RecordedRewrite) => boolean, corrects: boolean): void => {
      unpaired = unpaired.filter((shown) => {
        const index = recent.findIndex((rewrite) => rewrite.kind === shown.kind && fits(shown, rewrite));
        const [rewrite] = index < 0 ? [] : recent.splice(index, 1);
        if (rewrite && corrects) taken.set(shown, rewrite);
        return !rewrite;
      });
    };
    const isSameFile = ({ record, text }: ShownText, { path }: RecordedRewrite): boolean =>
      record.kind === 'context' || isSamePath(path, text.path);
    pair((shown, rewrite) => shown.text.sha256 === rewrite.sentSha256 && isSameFile(shown, rewrite), false);
    pair(
      (shown, rewrite) =>
        this.showsOriginal(shown) && shown.text.sha256 === rewrite.offeredSha256 && isSameFile(shown, rewrite),
      true,
    );
    pair((shown, rewrite) => this.fitsWithoutHash(shown, rewrite), true);
    // keep may then have suppressed the signed text, as a second copy.
    for (const [shown, { sentSha256 }] of taken) {
      const removal = recent.find(
        (each) => sentSha256 && each.offeredSha256 === sentSha256 && !each.sentSha256 && isSameFile(shown, each),
      );
      if (removal) taken.set(shown, removal);
    }
    return taken;
  }

  /** Whether the transcript would have this text even if a mod had changed it. */
  private showsOriginal({ record, kind }: ShownText): boolean {
    return !this.marksRewrites || kind === 'setting' || (record.kind === 'context' && record.systemPrompt === true);
  }

  /** The transcript can have a text in another form than the mod saw, or the gate's notice in place of a withheld one. */
  private fitsWithoutHash(shown: ShownText, rewrite: RecordedRewrite): boolean {
    const mayBeNotice = !rewrite.sentSha256 && (rewrite.occasion === 'restore' || rewrite.occasion === 'change-note');
    if (shown.kind !== 'skill') return (!this.marksRewrites || mayBeNotice) && hasSameSubject(shown, rewrite);
    if (rewrite.sentSha256) return false;
    if (rewrite.reminderSha256) return rewrite.reminderSha256 === shown.text.sha256;
    const isUnnamed = (shown.text as SentText).name === undefined && shown.text.path === undefined;
    const isRecent = Math.abs(msBetween(rewrite.at, shown.record.at)) <= SKILL_TOLERANCE_MS;
    return isRecent && (isUnnamed || hasSameSubject(shown, rewrite));
  }
}

/**
 * One agent's records, with each text as it reached the model.
 * @param modStarts From `modStartTimes`.
 * @param ownFrom The offset at which a fork's own records begin. Its first request decides what it inherited.
 */
export function correctTranscript(
  records: TranscriptObservation[],
  agentId: string | undefined,
  { rewrites, modStarts }: { rewrites: RecordedRewrite[]; modStarts: Map<string | undefined, string> },
  ownFrom = 0,
): TranscriptObservation[] {
  const own = rewrites.filter(
    ({ agent, kind, occasion, isOfCompaction }) =>
      occasion !== 'launch' && (agent === agentId || kind === 'skill' || isOfCompaction),
  );
  return own.length === 0 ? records : new TranscriptCorrector(own, modStarts).correct(records, ownFrom);
}
