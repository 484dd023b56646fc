import { isSourceKind, SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import type { GatedText, Observation, SentText } from './observation.js';

export type TextLookup = (sha256: string) => string | undefined;

/** A stored text is identified by the SHA-256 of its UTF-8 bytes. */
export function sha256Of(text: string): string {
  // Most runs of a hook hash nothing, and should not pay for loading the module.
  return process.getBuiltinModule('node:crypto').hash('sha256', text);
}

/** The hashes of the texts that an observation names: its files, their redacted copies and the home folder's path. */
export function textsNamedBy(observation: Observation): string[] {
  const { textInfo = [], homeSha256 } = observation;
  const copies = textInfo.flatMap(({ redacted }) => redacted ?? []);
  return [...fileTextsOf(observation), ...copies, ...(homeSha256 ? [homeSha256] : [])];
}

/** Whether a ledger may hold the text itself. Otherwise it holds only the source, size and hash. */
export function isStoredText({ kind, path, builtIn }: SentText, agentId: string | undefined): boolean {
  if (!isSourceKind(kind) || SOURCE_KINDS[kind].isRunTime || kind === 'setting' || builtIn) return false;
  // In the main agent's system prompt, an agent's body cannot be told from the value of `--system-prompt`.
  return kind !== 'agent' || agentId !== undefined || path !== undefined;
}

/**
 * The hashes of the texts of a replaced or withheld text that a ledger may hold. The offered lines of a change note are
 * never among them, because only their whole file could show whether they hold a credential.
 */
export function storedTextsOfRewrite({ kind = '', path, offeredSha256, sentSha256 }: GatedText): string[] {
  const sent = sentSha256 ? [sentSha256] : [];
  if (kind === 'change-note') return sent;
  const isAuthored = isSourceKind(kind) && !SOURCE_KINDS[kind].isRunTime && kind !== 'setting';
  if (kind !== 'file' && !isAuthored) return [];
  return offeredSha256 && (path || kind !== 'agent') ? [offeredSha256, ...sent] : sent;
}

export function fileTextsOf(observation: Observation): string[] {
  if (observation.kind === 'delivery') return observation.files.flatMap((file) => [file.sha256, file.sourceSha256]);
  if (observation.kind === 'manifest')
    return [observation.sha256, observation.signature ?? [], observation.sources].flat();
  if (observation.kind === 'context')
    return observation.entries.flatMap((entry) => (isStoredText(entry, observation.agent) ? entry.sha256 : []));
  if (observation.kind === 'governed' || observation.kind === 'inventory')
    return observation.definitions?.map(({ sourceSha256 }) => sourceSha256) ?? [];
  if (observation.kind === 'gate')
    return observation.files.flatMap((file) => [file.sourceSha256 ?? [], storedTextsOfRewrite(file)].flat());
  if ('files' in observation) return observation.files?.map(({ sha256 }) => sha256) ?? [];
  if (observation.kind === 'change-note') return [observation.sha256];
  return observation.kind === 'event' && observation.sourceSha256 ? [observation.sourceSha256] : [];
}

/** Collects the texts of one item by their hashes. */
export class TextCollector {
  readonly byHash: Record<string, string> = {};

  /** Adds a file as it is on disk, and returns its hash. */
  addSource(text: string): string {
    const plain = text.replaceAll('\r\n', '\n').toWellFormed();
    const sha256 = sha256Of(plain);
    this.byHash[sha256] = plain;
    return sha256;
  }

  /** Adds a text as the model got it, and returns its hash. */
  addDelivered(text: string): string {
    return this.addSource(text.trim());
  }
}
