import { dirname, join, sep } from 'node:path';
import type { Context } from './context.js';
import { asSkipped, Pass, type Refusal, type Visit, withoutPatterns } from './expand.js';
import {
  AGENTS_MD_NAMES,
  agentsMds,
  CLAUDE_MD_NAMES,
  claudeMds,
  foldersBelow,
  isAbandonedHome,
  isAroundWorktree,
  localMd,
} from './folders.js';
import type { Launch } from './launch.js';
import type { Candidate } from './on-demand.js';
import { foldersDownTo, isInside } from './paths.js';
import type { SkippedFile } from './types.js';

function isOfProject({ scope }: Visit): boolean {
  return scope === 'Project' || scope === 'Local';
}

/** The user's or the managed CLAUDE.md. A link to one of these is taken for that file. */
function isOfMachine(visit: Visit): boolean {
  return visit.kind === 'claude-md' && !isOfProject(visit);
}

/** A rule that is called CLAUDE.md, or links to one, passes for the CLAUDE.md of the folder that it belongs to. */
function passesForClaudeMd({ kind, scope, path }: Visit): boolean {
  return kind === 'rule' && scope === 'Project' && /[\\/]CLAUDE(?:\.local)?\.md$/.test(path);
}

/** A folder's CLAUDE.md and CLAUDE.local.md files with their imports, whether or not the setting sources admit them. */
function ownClaudeMds(context: Context, folder: string): Visit[] {
  const pass = new Pass(context, () => false);
  const isUsers = join(folder, '.claude') === context.configDir && context.sources.has('user');
  const both = isUsers || isAbandonedHome(context, folder) ? CLAUDE_MD_NAMES.slice(0, 1) : CLAUDE_MD_NAMES;
  return [...claudeMds(pass, folder, isAroundWorktree(context, folder) ? [] : both), ...localMd(pass, folder)];
}

/** What keeps every AGENTS.md out, at launch and on demand. */
function barrier({ agentsMode, sources }: Context, hiddenBy: string | undefined): Refusal | undefined {
  const { value, by, source } = agentsMode;
  if (value === 'claude-md' || value === 'managed-only') return { cause: 'agents-md-off', by, source };
  if (!sources.has('project')) return { cause: 'source-off', by: 'project' };
  return hiddenBy ? { cause: 'hidden', by: hiddenBy } : undefined;
}

/** Drops the files that have the path of one that is `present`, or the text of one that is the project's. */
function withoutRepeats(visits: Visit[], present: Visit[], skipped: SkippedFile[]): Visit[] {
  return visits.filter(({ path, realPath, scope, document }) => {
    const text = document.text.trim();
    const twin = present.find(
      (other) =>
        other.path === path ||
        (isOfMachine(other) && other.path === realPath) ||
        (isOfProject(other) && other.document.text.trim() === text),
    );
    if (twin && twin.path !== path) skipped.push({ path, cause: 'duplicate', by: twin.path, scope });
    return !twin;
  });
}

/** Lists a folder's AGENTS.md files as kept out. */
function refuse(context: Context, folder: string, refusal: Refusal, skipped: SkippedFile[]): void {
  skipped.push(...asSkipped(agentsMds(new Pass(context, () => context.externalApproved), folder), refusal));
}

/** The folder that a launch file belongs to: that of its importer, up to the first that waits, and the holder of any `.claude` that it lies in. */
function homeOf(visit: Visit, visits: Visit[]): string {
  if (visit.parent && visits.some(({ path }) => path === visit.parent?.path)) return homeOf(visit.parent, visits);
  const { path } = visit.parent ?? visit;
  const dotClaude = path.lastIndexOf(`${sep}.claude${sep}`);
  return dotClaude < 0 ? dirname(path) : path.slice(0, dotClaude);
}

/** Inserts the AGENTS.md files of the starting folder and those above it among the other launch files. */
export function withAgentsMd(context: Context, { visits: others, skipped }: Launch): Launch {
  const folders = foldersDownTo(context.cwd);
  const hiders = context.agentsMode.value === 'claude-md-or-agents-md' ? folders.toReversed() : [];
  const notOfProject = others.filter(isOfMachine).map(({ path }) => path);
  const agentsHiddenBy = hiders
    .flatMap((folder) => ownClaudeMds(context, folder))
    .concat(others.filter((visit) => passesForClaudeMd(visit) && hiders.includes(homeOf(visit, others))))
    .find(({ parent, realPath }) => !parent && !notOfProject.includes(realPath))?.path;
  const pass = new Pass(context, () => context.externalApproved, skipped);

  const visits = [...others];
  for (const folder of folders) {
    const refusal =
      barrier(context, agentsHiddenBy) ?? (isAroundWorktree(context, folder) && { cause: 'worktree' as const });
    if (refusal) refuse(context, folder, refusal, skipped);
    const names = AGENTS_MD_NAMES.slice(0, isAbandonedHome(context, folder) ? 1 : 2);
    const group = refusal ? [] : withoutRepeats(agentsMds(pass, folder, names), others, skipped);
    const below = visits.findIndex(
      (visit) => isOfProject(visit) && homeOf(visit, visits) !== folder && isInside(homeOf(visit, visits), folder),
    );
    visits.splice(below < 0 ? visits.length : below, 0, ...group.map(withoutPatterns));
  }
  return { visits, skipped, agentsHiddenBy };
}

/** The AGENTS.md files that a successful Read in `folder` reaches, each with the folder that gives it. */
export function nestedAgentsMds(
  context: Context,
  start: Launch,
  folder: string,
  skipped: SkippedFile[] = [],
): Candidate[] {
  const folders = foldersBelow(context.cwd, folder);
  const hasOne = (each: string): boolean => AGENTS_MD_NAMES.some((name) => context.files.stat(join(each, name)));
  if (!folders.some(hasOne)) return [];
  const claudeFiles = folders.map((each) => ownClaudeMds(context, each));
  const present = [...start.visits, ...claudeFiles.flat()];
  const pass = new Pass(context, () => context.externalApproved);

  return folders.flatMap((base, index) => {
    // A hidden AGENTS.md is read all the same, and so uses up imports that it shares with one further down.
    const before = pass.skipped.length;
    const visits = agentsMds(pass, base);
    const own = context.agentsMode.value === 'claude-md-or-agents-md' ? claudeFiles[index]?.[0]?.path : undefined;
    const refusal = barrier(context, own ?? start.agentsHiddenBy);
    skipped.push(...(refusal ? asSkipped(visits, refusal) : pass.skipped.slice(before)));
    return refusal ? [] : withoutRepeats(visits, present, skipped).map((visit) => ({ visit, base, scoped: false }));
  });
}
