import { modelFor, type Options } from './hosts/machine.js';
import { type ExplainQuery, type Explanation, explain as explainModel } from './loader/explain.js';
import { type Why, why as whyModel } from './loader/why.js';

export { BriefedError } from './config/errors.js';
export type { Options } from './hosts/machine.js';
export type { AfterCompact, Explanation } from './loader/explain.js';
export type { Entry, Host, Machine, Stat } from './loader/host.js';
export type {
  Cut,
  Kind,
  LoadedFile,
  Note,
  Reason,
  Scope,
  SkipCause,
  SkippedFile,
  WaitingFile,
} from './loader/types.js';
export type { Governing, Why } from './loader/why.js';

export type ExplainOptions = Options & ExplainQuery;

/**
 * What Claude Code loads, what waits, what is skipped, and at what cost.
 * @throws {BriefedError} when `cwd` is no folder, or an option has no such value.
 */
export function explain(options: ExplainOptions = {}): Explanation {
  return explainModel(modelFor(options), options);
}

/**
 * Why an instruction file loads or does not, or which instructions govern any other file.
 * @param file Absolute, or relative to `cwd`. It need not exist.
 * @throws {BriefedError} when `cwd` is no folder, or an option has no such value.
 */
export function why(file: string, options: Options = {}): Why {
  return whyModel(modelFor(options), file);
}
