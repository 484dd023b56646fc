import { resolve } from 'node:path';
import { type ExplainQuery, type Explanation, explain as explainWith } from './loader/explain.js';
import { createLoader, type LoaderOptions, thisMachine } from './loader/hosts/machine.js';
import { type WhyResult, why as whyWith } from './loader/why.js';
import { check as checkProject } from './predict/check.js';
import type { CheckQuery, CheckResult } from './predict/check-types.js';
import { Project } from './predict/project.js';

export type { FindingCode as Code, Severity } from './base/config/codes.js';
export { BriefedError, type ErrorCode } from './base/errors.js';
export type { Env } from './base/folders.js';
export type { Tokenizer } from './base/tokens/estimate.js';
export type { MissingSkill, MissingSkillCause } from './loader/agents/preloaded-skills.js';
export type { AgentRejectionCause } from './loader/agents/rejection.js';
export type { Subagent } from './loader/agents/subagents.js';
export type { CompactionFate } from './loader/compaction.js';
export type { ContextBreakdown, Subtotal } from './loader/context/breakdown.js';
export type { ContextEntry } from './loader/context/entry.js';
export type { SourceKind } from './loader/context/source-kinds.js';
export type { AfterCompact, ExplainQuery, Explanation } from './loader/explain.js';
export type { FirstRead } from './loader/first-read.js';
export type {
  DevicePolicy,
  EntryKind,
  FileStat as Stat,
  FolderEntry as Entry,
  Host,
  Machine,
  PolicyReader,
  PolicyScope,
} from './loader/host.js';
export type { LoaderOptions as Options } from './loader/hosts/machine.js';
export type { LaunchOptions, SettingSource } from './loader/launch-context.js';
export type { Repository } from './loader/repository.js';
export type { SkillListing } from './loader/skills/listing.js';
export type { SkillForm } from './loader/skills/skill.js';
export type { Advice } from './loader/skip-advice.js';
export type { HiddenKind } from './loader/text/hidden.js';
export type { NoTriggerReason } from './loader/triggers.js';
export type {
  InstructionKind as Kind,
  LoadedFile,
  LoaderNote as Note,
  PredictedLoadReason as Reason,
  Scope,
  SkipCause,
  SkippedFile,
  TextCut as Cut,
  WaitingFile,
} from './loader/types.js';
export type { VersionChoice } from './loader/version-choice.js';
export type { GoverningFile as Governing } from './loader/why/governing.js';
export type { NearMiss, NearMissCause } from './loader/why/near-misses.js';
export type { SourceAnswer, SourceState } from './loader/why/source-answer.js';
export type { WhyStatus } from './loader/why/status.js';
export type { WaitingAnswer } from './loader/why/waiting.js';
export type { WhyResult as Why } from './loader/why.js';
export type {
  BaseComparison,
  Budget,
  CheckQuery,
  CheckResult,
  LaunchText,
  OtherFileCounts,
} from './predict/check-types.js';
export type { FindingFacts, FrontmatterFault } from './predict/facts.js';
export type { CodeWithFacts, Finding } from './predict/finding.js';
export type { ReferenceFacts } from './predict/references/reference.js';

export type ExplainOptions = LoaderOptions & ExplainQuery;

/**
 * Lists everything that the set-up adds to Claude Code's context, and the files that wait or are skipped, with their tokens.
 * @throws {BriefedError} when `cwd` is not a folder, or an option is invalid.
 */
export function explain(options: ExplainOptions = {}): Explanation {
  return explainWith(createLoader(options), options);
}

/**
 * Explains why an instruction file loads or does not. For any other file, lists the instructions that apply to it.
 * @param file Absolute, or relative to `cwd`. It need not exist.
 * @throws {BriefedError} when `cwd` is not a folder, or an option is invalid.
 */
export function why(file: string, options: LoaderOptions = {}): WhyResult {
  return whyWith(createLoader(options), file);
}

export interface CheckOptions extends LoaderOptions, CheckQuery {
  /** Also check the user's files, those of parent folders and auto memory. By default only the repository is checked. */
  personal?: boolean;
}

/**
 * Finds broken imports, rules, skills and settings. It changes no file.
 * @throws {BriefedError} when `cwd` is not a folder, `.claude/briefed.json` is invalid, or `base` cannot be read.
 */
export function check(options: CheckOptions = {}): CheckResult {
  return checkProject(
    new Project(thisMachine(options.machine), { ...options, cwd: resolve(options.cwd ?? '.') }),
    options,
  );
}
