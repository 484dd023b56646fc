import { basename } from 'node:path';
import { isSamePath, shortPath } from '../../base/paths.js';
import type { LoadedInstruction, Loader } from '../../loader/loader.js';
import type { WaitingFile } from '../../loader/types.js';
import { redactCredentials, redactSettings } from '../../observe/sessions/privacy/credentials.js';
import { secretMasker } from '../../predict/analysis/secrets.js';
import type { Finding } from '../../predict/finding.js';
import { compareTexts, pageOfText, type TextComparison } from './context-texts.js';

/** The file and line that the reader has selected. The name only picks a file that was read, and is never opened. */
export interface FileQuery {
  file?: string;
  line?: number;
  /** A finding's fingerprint. While that finding exists, its line is selected in place of `line`. */
  finding?: string;
}

export interface SelectedText {
  name: string;
  line?: number;
  /** Set for an instruction file: its name in `files`, which differs from `name` if a symbolic link leads to it. */
  loadsAs?: string;
  /** Only an instruction file's rows have the delivered text. Absent for a file whose text is not shown. */
  texts?: TextComparison;
  /** True when values that can be credentials are hidden in `texts`. */
  isRedacted?: boolean;
  findings: Finding[];
}

/** One reading of the project. `texts` has the files that the loader and the checks read, by real path. */
export interface ProjectReading {
  loader: Loader;
  findings: Finding[];
  texts: ReadonlyMap<string, string>;
}

type NamedInstruction = LoadedInstruction & { name: string; waiting?: WaitingFile };

/** The files whose text reaches the model, at launch or on demand. */
export function namedInstructions(loader: Loader): NamedInstruction[] {
  const waiting = loader.scan().waiting.map(({ node, file }) => ({ node, file, waiting: file }));
  return [...loader.atLaunch(), ...waiting].map((each) => ({
    ...each,
    name: shortPath(each.file.path, loader.context),
  }));
}

/** Undefined for a script, in which credentials cannot be told from code, and for the file with the user's account. */
function withoutCredentials(paths: string[], text: string): string | undefined {
  if (paths.some((path) => basename(path) === '.claude.json')) return undefined;
  const maskSecrets = secretMasker([]);
  if (paths.some((path) => /\.json[c5]?$/i.test(path))) return maskSecrets(redactSettings(text));
  return paths.every((path) => /\.(?:mdc?|markdown)$/i.test(path)) ? maskSecrets(redactCredentials(text)) : undefined;
}

/** Selects an instruction file, or else a file that has a finding or supplies a text of the launch. */
export function selectText({ loader, findings, texts }: ProjectReading, name: string, line?: number): SelectedText {
  const { context } = loader;
  const isNamed = (path: string | undefined): boolean => path !== undefined && shortPath(path, context) === name;
  const realPathOf = (path: string): string => context.files.realPath(path) ?? path;
  const findingsIn = (realPath: string): Finding[] =>
    findings.filter(({ path }) => isSamePath(realPathOf(path), realPath));

  const instructions = namedInstructions(loader);
  const instruction =
    instructions.find((each) => each.name === name) ?? instructions.find(({ node }) => isNamed(node.realPath));
  if (instruction) {
    const compared = compareTexts(instruction, line ?? 1);
    return { name, line, loadsAs: instruction.name, texts: compared, findings: findingsIn(instruction.node.realPath) };
  }

  const path = [...findings, ...loader.contextAtLaunch()].map((each) => each.path).find(isNamed);
  if (path === undefined) return { name, line, findings: [] };
  const realPath = realPathOf(path);
  const source = texts.get(realPath);
  const shown = source && withoutCredentials([path, realPath], source);
  const page = shown ? { texts: pageOfText(shown, line ?? 1), isRedacted: shown !== source } : {};
  return { name, line, ...page, findings: findingsIn(realPath) };
}
