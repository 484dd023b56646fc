import { getOrCreate } from '../../../base/collections.js';
import { estimateTokens, type Tokenizer } from '../../../base/tokens/estimate.js';
import { parseDocument } from '../../../loader/text/document.js';
import { importedName } from '../../../loader/text/import-path.js';
import { behavioursOf } from '../../../loader/versions.js';
import type { TextInfo } from '../observation.js';
import { findPointers } from '../pointers/find.js';
import type { TextLookup } from '../texts.js';

type Figure = 'tokens' | 'sourceTokens';

const MAX_CACHED = 20_000;
const claudeCode = behavioursOf();
const cache = new Map<string, unknown>();

/** Counts the tokens of stored texts and finds their imports. Sessions share most texts, so results are cached. */
export class TextAnalyser {
  /** @param textInfo Gives the figures for texts that are not stored. */
  constructor(
    private readonly textOf: TextLookup,
    private readonly textInfo: TextInfo[] = [],
  ) {}

  tokens(sha256: string, tokenizer: Tokenizer = 'v47'): number {
    const estimate = (text: string): number => estimateTokens(text, tokenizer);
    return this.analyse(sha256, `tokens ${tokenizer}`, estimate) ?? this.storedFigure(sha256, 'tokens', tokenizer);
  }

  /** The tokens that a file on disk would be delivered as. */
  tokensOfSource(sha256: string, tokenizer: Tokenizer = 'v47'): number {
    const estimate = (text: string): number => estimateTokens(parseDocument(text, claudeCode).text.trim(), tokenizer);
    return (
      this.analyse(sha256, `source ${tokenizer}`, estimate) ?? this.storedFigure(sha256, 'sourceTokens', tokenizer)
    );
  }

  /** The figures that are stored in place of a text. */
  tokenFigures(sha256: string): Pick<TextInfo, Figure | `${Figure}V3`> {
    return {
      tokens: this.tokens(sha256),
      sourceTokens: this.tokensOfSource(sha256),
      tokensV3: this.tokens(sha256, 'v3'),
      sourceTokensV3: this.tokensOfSource(sha256, 'v3'),
    };
  }

  /** The paths that a delivered text imports, as written. */
  imports(sha256: string): string[] {
    const namesIn = (text: string): string[] =>
      parseDocument(`\n${text}`, claudeCode).mentions.flatMap(
        ({ place, written }) => (place === 'searched' && importedName(written, claudeCode)) || [],
      );
    return this.analyse(sha256, 'imports', namesIn) ?? [];
  }

  /** The paths that a delivered text points to, as written, each with the tokens of its line. */
  pointers(sha256: string, tokenizer: Tokenizer): { written: string; tokens: number }[] {
    const pointersIn = (text: string): { written: string; tokens: number }[] => {
      const lines = text.split('\n');
      const tokensOf = (line: number): number => estimateTokens(lines[line - 1] ?? '', tokenizer);
      return findPointers(text).map(({ written, line }) => ({ written, tokens: tokensOf(line) }));
    };
    return this.analyse(sha256, `pointers ${tokenizer}`, pointersIn) ?? [];
  }

  /** Release 0.1.0 stored only the figures of the current tokenizer. */
  private storedFigure(sha256: string, figure: Figure, tokenizer: Tokenizer): number {
    const hashes = [sha256, this.redactedCopyOf(sha256)];
    const stored = (key: Figure | `${Figure}V3`): number | undefined =>
      this.textInfo.find((info) => hashes.includes(info.sha256) && key in info)?.[key];
    return (tokenizer === 'v3' ? stored(`${figure}V3`) : undefined) ?? stored(figure) ?? 0;
  }

  private redactedCopyOf(sha256: string): string | undefined {
    return this.textInfo.find((info) => info.sha256 === sha256 && info.redacted)?.redacted;
  }

  private analyse<T>(sha256: string, kind: string, compute: (text: string) => T): T | undefined {
    // The cache is shared by all ledgers and bundles, so it is used only when this one holds the text.
    const text = this.textOf(sha256);
    if (text === undefined) {
      const copy = this.redactedCopyOf(sha256);
      return copy && this.textOf(copy) !== undefined ? this.analyse(copy, kind, compute) : undefined;
    }
    if (cache.size >= MAX_CACHED) cache.clear();
    return getOrCreate(cache, kind + sha256, () => compute(text)) as T;
  }
}
