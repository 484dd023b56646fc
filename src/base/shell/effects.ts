import { posix } from 'node:path';
import { unique } from '../collections.js';
import { isWindowsPath } from '../paths.js';
import { shownFiles } from './bash/reads.js';
import { parseCommandLine } from './commands.js';
import { makesCommit, parseGitCall } from './git.js';
import { gitWrites, programWrites } from './programs.js';
import { isOnWindows, resolveWordPath } from './state.js';
import type { ShellOptions, ShellRedirection, ShellWord, SimpleCommand } from './types.js';
import { escapePattern } from './words.js';
import type { FileWrites } from './writes.js';

const LIMITS = { path: 4096, paths: 10_000 };

/** What a command line does to files, as far as its text shows. Paths are absolute and unique. */
export interface ShellEffects {
  /**
   * The files that Claude Code considers read. Each triggers on-demand loads if the line succeeds, the file
   * exists and some of it is shown.
   */
  reads: string[];
  /** The files that the line writes, creates, moves or removes. Each is a literal name, and may be a folder. */
  changes: string[];
  /** Changed files that are named by wildcards. `/` separates folders, and a backslash escapes a special character. */
  patterns: string[];
  /**
   * Files that may change, depending on what is on the disk. `cp a b` writes `b/a` if `b` is a folder, and an unquoted
   * `[id].tsx` is a literal name if it matches nothing as a pattern. Absent when there are none.
   */
  perhaps?: string[];
  /** True if other files may change too, because of a script, an unknown program or an unknown path. */
  unclear: boolean;
  /** True if the line runs a git command that makes a commit. */
  commits: boolean;
}

/** Text with several lines, or longer than any path, is a script or data, and must not be stored as a path. */
function isPlausiblePath(text: string): boolean {
  return text.length <= LIMITS.path && !/\p{Cc}/u.test(text);
}

function writesFile({ operator, target }: ShellRedirection): boolean {
  return operator.includes('>') && !(operator === '>&' && /^(?:\d+-?|-)$/.test(target.text));
}

function absolutePattern({ text, pattern = text }: ShellWord, cwd: string | undefined): string {
  if (!isOnWindows(cwd)) return posix.join(text.startsWith('/') ? '' : escapePattern(cwd ?? ''), pattern);
  const own = pattern.replaceAll('\\\\', '/').replace(/^(?:\/cygdrive)?\/([a-z])(?=\/)/i, '$1:');
  const folder = escapePattern((cwd ?? '').replaceAll('\\', '/'));
  const isAnchored = isWindowsPath(own) || own.startsWith('//');
  const whole = isAnchored ? own : `${own.startsWith('/') ? folder.slice(0, 2) : folder}/${own}`;
  // `normalize` would drop one of the two slashes before a server's name.
  const start = whole.startsWith('//') ? '/' : '';
  return start + posix.normalize(whole).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

class EffectCollector {
  readonly changes = new Set<string>();
  readonly patterns = new Set<string>();
  readonly perhaps = new Set<string>();
  unclear = false;
  commits = false;

  constructor(private readonly maxPaths = LIMITS.paths) {}

  addCommand(command: SimpleCommand): void {
    for (const each of command.redirections) if (writesFile(each)) this.addFile(each.target, each.cwd, this.changes);
    const git = parseGitCall(command);
    if (git) this.addWrites(gitWrites(git), git.overridesRepository ? undefined : git.cwd);
    else this.addWrites(programWrites(command.words), command.cwd);
    if (git && makesCommit(git)) this.commits = true;
  }

  private addWrites({ files = [], perhaps = [], unclear = false }: FileWrites, cwd: string | undefined): void {
    this.unclear ||= unclear;
    for (const word of files) this.addFile(word, cwd, this.changes);
    for (const word of perhaps) this.addFile(word, cwd, this.perhaps);
  }

  private addFile(word: ShellWord, cwd: string | undefined, list: Set<string>): void {
    // The commands of a process substitution are analysed separately.
    if (word.text === '' || word.text.startsWith('/dev/') || (!word.known && word.text.startsWith('>('))) return;
    const isFull = this.changes.size + this.patterns.size + this.perhaps.size >= this.maxPaths;
    const path = !isFull && isPlausiblePath(word.text) ? resolveWordPath(word, cwd) : undefined;
    if (!path || !isPlausiblePath(path)) this.unclear = true;
    else if (!word.glob) list.add(path);
    else {
      this.patterns.add(absolutePattern(word, cwd).replace(/(?<=.)\/$/, ''));
      if (!/[*?{]/.test(word.text)) this.perhaps.add(path);
    }
  }
}

type ChangedFiles = Required<Pick<ShellEffects, 'changes' | 'patterns' | 'perhaps'>>;

/** Every file that one command changes. No limit is needed here, because the number of words in a line has one. */
export function filesChangedBy(command: SimpleCommand): ChangedFiles {
  const effects = new EffectCollector(Infinity);
  effects.addCommand(command);
  return { changes: [...effects.changes], patterns: [...effects.patterns], perhaps: [...effects.perhaps] };
}

/** Works from the text alone: nothing is run or read, and no input makes this throw. */
export function shellEffectsOf(line: string, options: ShellOptions): ShellEffects {
  const { commands, complete } = parseCommandLine(line, options);
  const effects = new EffectCollector();
  let reads: string[] = [];
  try {
    for (const command of commands) effects.addCommand(command);
    // Claude Code counts no PowerShell line as a read.
    if (complete && options.shell !== 'powershell') reads = shownFiles(line, options).filter(isPlausiblePath);
  } catch {
    effects.unclear = true; // The stack overflowed. The effects found so far are still valid.
  }
  const perhaps = [...effects.perhaps].filter((path) => !effects.changes.has(path));
  return {
    reads: unique(reads),
    changes: [...effects.changes],
    patterns: [...effects.patterns],
    ...(perhaps.length > 0 && { perhaps }),
    unclear: effects.unclear || !complete,
    commits: effects.commits,
  };
}
