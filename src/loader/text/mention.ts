/** An `@` in a file, and what follows it. */
export interface Mention {
  /** For a searched mention, what the client's search captures; for any other, the rest of its line. */
  written: string;
  /** The offset of the `@` in the source. */
  offset: number;
  /** `searched`: the client takes it for an import. The others say why it does not. */
  place: 'searched' | 'text' | 'html';
}
