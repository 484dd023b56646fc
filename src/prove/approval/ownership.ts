import { isSamePath, pathBelow } from '../../base/paths.js';
import type { ResolvedBases } from './manifest-paths.js';

// Tells the user's own files from a repository's. The scope that Claude Code reports is not enough: it reads the home
// folder as one more project folder, and the user's CLAUDE.md can import a repository's file.

const INSTRUCTIONS_IN_HOME = /^(?:CLAUDE|CLAUDE\.local|AGENTS)\.md$/;
const INSTRUCTIONS_IN_CLAUDE_DIR = /^(?:(?:CLAUDE|AGENTS)\.md$|rules\/)/;
const DEFINITIONS_IN_CLAUDE_DIR =
  /^(?:settings(?:\.local)?\.json$|(?:skills|agents|commands|output-styles|workflows)\/)/;

function homesOf({ home, realHome }: ResolvedBases): string[] {
  return [home, realHome].filter((folder) => folder !== undefined);
}

export function pathInHome(path: string, bases: ResolvedBases): string | undefined {
  return homesOf(bases).flatMap((home) => pathBelow(home, path) ?? [])[0];
}

function pathInClaudeDir(path: string, bases: ResolvedBases): string | undefined {
  return /^\.claude\/(.*)/s.exec(pathInHome(path, bases) ?? '')?.[1] ?? pathBelow(bases.realClaudeDir, path);
}

/** Whether the session's root is the home folder, where only the user's manifest applies. */
export function isRootedInHome(bases: ResolvedBases): boolean {
  return homesOf(bases).some((home) => isSamePath(home, bases.root));
}

/** Whether a file comes with the project. Files in `~/.claude`, or in a home folder inside the project, do not. */
export function belongsToRepository(path: string, bases: ResolvedBases): boolean {
  const isInProject = (each: string): boolean => pathBelow(bases.root, each) !== undefined;
  if (!isInProject(path) || pathInClaudeDir(path, bases) !== undefined) return false;
  const holdsHome = isRootedInHome(bases) || homesOf(bases).some(isInProject);
  return !holdsHome || pathInHome(path, bases) === undefined;
}

/** Whether a file is a skill of a subfolder, such as a clone, in a session that started in the home folder. */
export function isSkillBelowHome(path: string, bases: ResolvedBases): boolean {
  const isNested = pathInHome(path, bases)?.includes('/.claude/skills/') === true;
  return isNested && isRootedInHome(bases) && pathInClaudeDir(path, bases) === undefined;
}

/**
 * Whether a file is in one of the user's standard locations, such as `~/CLAUDE.md` or `~/.claude/rules/`. Any other
 * folder below the home folder or `~/.claude` may be a clone of someone else's repository.
 */
export function isHomeFile(path: string, isDefinition: boolean, bases: ResolvedBases): boolean {
  const name = pathInClaudeDir(path, bases) ?? '';
  if (isDefinition) return DEFINITIONS_IN_CLAUDE_DIR.test(name);
  return INSTRUCTIONS_IN_CLAUDE_DIR.test(name) || INSTRUCTIONS_IN_HOME.test(pathInHome(path, bases) ?? '');
}
