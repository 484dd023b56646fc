import { resolve } from 'node:path';
import { isBriefedError } from '../../base/errors.js';
import { shortPath } from '../../base/paths.js';
import type { Tokenizer } from '../../base/tokens/estimate.js';
import type { ContextBreakdown } from '../../loader/context/breakdown.js';
import type { ContextEntry } from '../../loader/context/entry.js';
import { SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import { explain } from '../../loader/explain.js';
import { withInstalledVersion } from '../../loader/hosts/installed-version.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { readOnce } from '../../loader/hosts/read-once.js';
import { Loader } from '../../loader/loader.js';
import { type Advice, adviceForSkip } from '../../loader/skip-advice.js';
import type { TextCut } from '../../loader/types.js';
import { check } from '../../predict/check.js';
import type { Finding } from '../../predict/finding.js';
import { Project } from '../../predict/project.js';
import {
  type FileQuery,
  namedInstructions,
  type ProjectReading,
  type SelectedText,
  selectText,
} from './context-selection.js';

// In the Context view's responses, a `name` is a path shortened as on the command line.

export interface ContextFile {
  name: string;
  tokens: number;
  /** Describes the files whose Read loads this one. Absent for a file that loads at launch. */
  awaits?: string;
  parent?: string;
  line?: number;
  cut?: TextCut;
}

export type SkippedContextFile = Advice & Pick<ContextFile, 'name' | 'parent' | 'line'>;

/** A text other than an instruction file. `origin` is the plugin that supplies it, or else its file. */
export interface ContextSource extends Pick<ContextEntry, 'kind' | 'name' | 'tokens' | 'nameOnly' | 'line'> {
  origin?: string;
  file?: string;
}

export interface ContextOverview {
  client: string;
  tokenizer: Tokenizer;
  tokens: { launch: number; total: number; waiting: number; skills: number };
  breakdown: ContextBreakdown;
  skills: number;
  sources: ContextSource[];
  firstRead: { typical: number; worst?: { name: string; tokens: number } };
  /** The launch files in load order, followed by the waiting files. */
  files: ContextFile[];
  skipped: SkippedContextFile[];
  /** The findings of `check --personal`, with each `path` shortened to a name. */
  findings: Finding[];
  /** Why the checks could not run. */
  unchecked?: string;
  /** Present when the request names a file. */
  selected?: SelectedText;
  notes: string[];
}

/** Describes what triggers a waiting file: its patterns, or its folder if it has none. */
export function describeTrigger({ context }: Loader, base: string, patterns?: string[]): string {
  const folder = shortPath(base, context);
  if (!patterns) return `any file in ${folder}/`;
  return patterns.join(', ') + (folder === '.' ? '' : ` in ${folder}/`);
}

export function otherSources({ context }: Loader, entries: ContextEntry[]): ContextSource[] {
  return entries
    .filter(({ kind }) => !SOURCE_KINDS[kind].isInstructionFile)
    .map(({ kind, name, path, line, plugin, tokens, nameOnly }) => {
      const file = path && shortPath(path, context);
      return { kind, name, origin: plugin ?? file, file, line, tokens, nameOnly };
    });
}

/** The view shows the user's own files, so it checks them too. An invalid briefed.json stops only the checks. */
function readProject(cwd: string): ProjectReading & Pick<ContextOverview, 'unchecked'> {
  const disk = thisMachine();
  const options = withInstalledVersion(disk, { cwd });
  const host = readOnce(disk.host);
  const machine = { ...disk, host };
  try {
    const project = new Project(machine, { ...options, personal: true });
    return { loader: project.loader, findings: check(project, {}).findings, texts: host.texts };
  } catch (error) {
    if (!isBriefedError(error)) throw error;
    return { loader: new Loader(machine, options), findings: [], texts: host.texts, unchecked: error.message };
  }
}

/** The figures, the findings and the selected file's text all come from one reading of each file. */
export function contextOverview(cwd: string, query: FileQuery): ContextOverview {
  const reading = readProject(cwd);
  const { loader, findings, unchecked } = reading;
  const toName = (path: string): string => shortPath(path, loader.context);
  const withName = (finding: Finding): Finding => ({ ...finding, path: toName(finding.path) });
  const name = query.file?.startsWith('~/')
    ? query.file
    : query.file && toName(resolve(loader.context.cwd, query.file));
  const line = findings.find(({ fingerprint }) => fingerprint === query.finding)?.line ?? query.line;
  const selected = name ? selectText(reading, name, line) : undefined;
  const { client, tokenizer, context, tokens, breakdown, skills, firstRead, skipped, notes } = explain(loader, {});
  const { typical, worst } = firstRead;
  return {
    client,
    tokenizer,
    tokens: { launch: tokens.launch, total: tokens.total, waiting: tokens.waiting, skills: tokens.skills },
    breakdown,
    skills: skills.entries.length,
    sources: otherSources(loader, context),
    firstRead: { typical, worst: worst && { name: toName(worst.path), tokens: worst.tokens } },
    files: namedInstructions(loader).map(({ name, file, waiting }) => ({
      name,
      tokens: file.tokens,
      awaits:
        waiting &&
        describeTrigger(loader, waiting.base, waiting.scoped ? (waiting.patterns ?? waiting.globs) : undefined),
      parent: file.parent && toName(file.parent),
      line: file.line,
      cut: file.cut,
    })),
    skipped: skipped.map((skip) => ({
      name: toName(skip.path),
      parent: skip.parent && toName(skip.parent),
      line: skip.line,
      ...adviceForSkip(skip, toName),
    })),
    findings: findings.map(withName),
    unchecked,
    selected: selected && { ...selected, findings: selected.findings.map(withName) },
    notes: notes.map(({ path, line, message }) =>
      path ? `${toName(path)}${line ? `:${line}` : ''}: ${message}` : message,
    ),
  };
}
