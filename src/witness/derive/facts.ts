import { parseDocument } from '../../loader/text/document.js';
import { importedName } from '../../loader/text/import-path.js';
import { clientFor } from '../../loader/versions.js';
import { estimateTokens } from '../../tokens/estimate.js';

const MAX_REMEMBERED = 20_000;
const { client } = clientFor(undefined);
const known = new Map<string, unknown>();

/** What derivation needs to know of stored texts. Sessions share most of them, so each answer is remembered. */
export class Facts {
  constructor(private readonly textOf: (sha256: string) => string | undefined) {}

  tokens(sha256: string): number {
    return this.about(sha256, 'tokens', (text) => estimateTokens(text, 'v47')) ?? 0;
  }

  /** The tokens that a file on disk would be delivered as. */
  tokensOfSource(sha256: string): number {
    const estimate = (text: string): number => estimateTokens(parseDocument(text, client).text.trim(), 'v47');
    return this.about(sha256, 'source', estimate) ?? 0;
  }

  /** The paths that a delivered text imports, as written. */
  imports(sha256: string): string[] {
    const namesIn = (text: string): string[] =>
      parseDocument(`\n${text}`, client).mentions.flatMap(
        ({ place, written }) => (place === 'searched' && importedName(written, client)) || [],
      );
    return this.about(sha256, 'imports', namesIn) ?? [];
  }

  private about<T>(sha256: string, question: string, answer: (text: string) => T): T | undefined {
    const key = question + sha256;
    if (!known.has(key)) {
      const text = this.textOf(sha256);
      if (text === undefined) return undefined;
      if (known.size >= MAX_REMEMBERED) known.clear();
      known.set(key, answer(text));
    }
    return known.get(key) as T;
  }
}
