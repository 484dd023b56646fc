import { compareText, groupBy } from '../../../base/collections.js';
import { pathKey } from '../../../base/paths.js';
import type { GatedText, Observation, ObservationOf, SentText } from '../observation.js';
import type { Session } from '../session.js';

/** A text that briefed's mod replaced or withheld, or a second copy that it suppressed. */
export interface RecordedRewrite extends Omit<GatedText, 'verdict'> {
  at: string;
  agent?: string;
  occasion: string;
  /** The signed files that the gate put into the same attachment, because the signed text imports them. */
  imports?: GatedText[];
  /** True if its agent has no transcript. A compaction runs such an agent, on the context of another. */
  isOfCompaction?: boolean;
}

/** The hash of the empty text, which is what was offered for a file that the gate added. */
const NOTHING_OFFERED = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855';

function rewritesByGate({ files, at, agent, occasion }: ObservationOf<'gate'>): RecordedRewrite[] {
  const rewrites: RecordedRewrite[] = [];
  for (const file of files) {
    const importer = occasion === 'on-demand' && file.offeredSha256 === NOTHING_OFFERED ? rewrites.at(-1) : undefined;
    if (importer && file.sentSha256) importer.imports = [...(importer.imports ?? []), file];
    else rewrites.push({ ...file, at, agent, occasion });
  }
  return rewrites;
}

/** The rewrites among a session's observations, in order of time. */
export function rewritesIn(observations: Observation[]): RecordedRewrite[] {
  const rewrites = observations.flatMap((each): RecordedRewrite[] => {
    if (each.kind === 'gate') return isRewriting(each.action) ? rewritesByGate(each) : [];
    if (each.kind !== 'omission' || each.cause !== 'duplicate') return [];
    const { at, agent, occasion } = each;
    return each.omitted.map(({ path, sha256 }) => ({ kind: 'file', path, offeredSha256: sha256, at, agent, occasion }));
  });
  return rewrites.sort((a, b) => compareText(a.at + a.path + a.offeredSha256, b.at + b.path + b.offeredSha256));
}

export function isRewriting(action: string): boolean {
  return action === 'replaced' || action === 'withheld';
}

/** Tells whether an InstructionsLoaded event is about a file that the mod kept from this agent. */
export function removedFileTest(rewrites: RecordedRewrite[], agentId: string | undefined): (path: string) => boolean {
  const removed = rewrites.filter(
    ({ kind, sentSha256, agent, occasion }) =>
      kind === 'file' && !sentSha256 && (agent === agentId || occasion === 'launch'),
  );
  const paths = new Set(removed.map(({ path }) => pathKey(path)));
  return (path) => paths.has(pathKey(path));
}

/** A transcript's text as the gate sent it. The name and file that the gate gives are those of the signed definition. */
export function asReplacement<T extends SentText>(text: T, { name, path, scope, sentSha256 }: RecordedRewrite): T {
  const origin = { name: name ?? text.name, path: path || text.path, scope: scope ?? text.scope };
  return { ...text, ...origin, sha256: sentSha256 ?? text.sha256, rewritten: undefined, builtIn: undefined };
}

/** Marks the loads and texts that the gate sent in place of others. */
export function markReplacements(session: Session, rewrites: RecordedRewrite[]): void {
  const sent = rewrites.filter(({ sentSha256 }) => sentSha256);
  if (sent.length === 0) return;
  const files = new Set(sent.map(({ path, sentSha256 }) => `${sentSha256} ${pathKey(path)}`));
  for (const load of session.loads) {
    if (!files.has(`${load.sha256} ${pathKey(load.path)}`)) continue;
    load.replaced = true;
    // A hook read the file on disk, which is not the source of this text.
    load.sourceSha256 = undefined;
  }
  const texts = groupBy(sent, ({ kind, reminderSha256, sentSha256 }) => `${kind} ${reminderSha256 ?? sentSha256}`);
  const values = groupBy(sent, ({ kind, sentSha256 }) => `${kind} ${sentSha256}`);
  session.texts = session.texts.map((text) => {
    const key = `${text.kind} ${text.sha256}`;
    const [rewrite] = texts.get(key) ?? values.get(key) ?? [];
    return rewrite ? { ...asReplacement(text, rewrite), replaced: true } : text;
  });
}
