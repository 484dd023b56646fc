/** Thrown when a command line is too large to analyse. The message completes a sentence that starts "The command". */
export class ShellLimitError extends RangeError {
  override name = 'ShellLimitError';
}

/** Thrown when a hook cannot load a shell's parser. Unlike a parse error, this says nothing about the command line. */
export class ParserLoadError extends Error {}
