import { dirname, join, sep } from 'node:path';
import type { Context } from './context.js';
import { asSkipped, Pass, type Refusal, rootOf, type Visit } from './expand.js';
import { agentsMds, CLAUDE_MD_NAMES, claudeMds, isAroundWorktree, localMd } from './folders.js';
import type { Launch } from './launch.js';
import { foldersDownTo, isInside } from './paths.js';
import type { SkippedFile } from './types.js';

function isOfProject({ scope }: Visit): boolean {
  return scope === 'Project' || scope === 'Local';
}

/** The first CLAUDE.md or CLAUDE.local.md of a folder that has something to say. */
function ownClaudeMd(context: Context, folder: string): string | undefined {
  const pass = new Pass(context, () => false);
  const isUsers = folder === context.home || join(folder, '.claude') === context.configDir;
  const names = isAroundWorktree(context, folder) ? [] : CLAUDE_MD_NAMES.slice(0, isUsers ? 1 : 2);
  return (claudeMds(pass, folder, names)[0] ?? localMd(pass, folder)[0])?.path;
}

/** What keeps every AGENTS.md out, at launch and on demand. */
function barrier({ agentsMode, sources }: Context, hiddenBy: string | undefined): Refusal | undefined {
  const { value, by, source } = agentsMode;
  if (value === 'claude-md' || value === 'managed-only') return { cause: 'agents-md-off', by, source };
  if (!sources.has('project')) return { cause: 'source-off', by: 'project' };
  return hiddenBy ? { cause: 'hidden', by: hiddenBy } : undefined;
}

/** A folder's AGENTS.md files and their imports, less those that repeat a file in `present`. */
function admitted(
  context: Context,
  folder: string,
  refusal: Refusal | undefined,
  present: Visit[],
  skipped: SkippedFile[],
): Visit[] {
  const pass = new Pass(context, () => context.externalApproved, refusal ? [] : skipped);
  const visits = agentsMds(pass, folder);
  if (refusal) {
    skipped.push(...asSkipped(visits, refusal));
    return [];
  }
  return visits.filter((visit) => {
    const text = visit.document.text.trim();
    const twin = present.find(
      (other) => other.realPath === visit.realPath || (isOfProject(other) && other.document.text.trim() === text),
    );
    if (twin) skipped.push({ path: visit.path, cause: 'duplicate', by: twin.path, scope: visit.scope });
    return !twin;
  });
}

/** The folder that a launch file belongs to: that of its importer, and the holder of any `.claude` that it lies in. */
function homeOf(visit: Visit): string {
  const { path } = rootOf(visit);
  const dotClaude = path.lastIndexOf(`${sep}.claude${sep}`);
  return dotClaude < 0 ? dirname(path) : path.slice(0, dotClaude);
}

/** Inserts the AGENTS.md files of the starting folder and those above it among the other launch files. */
export function withAgentsMd(context: Context, { visits: others, skipped }: Launch): Launch {
  const folders = foldersDownTo(context.cwd);
  const hiders = context.agentsMode.value === 'claude-md-or-agents-md' ? folders.toReversed() : [];
  const agentsHiddenBy = hiders.reduce<string | undefined>(
    (found, folder) => found ?? ownClaudeMd(context, folder),
    undefined,
  );
  const refusal = barrier(context, agentsHiddenBy);

  const visits = [...others];
  for (const folder of folders) {
    const own = refusal ?? (isAroundWorktree(context, folder) ? { cause: 'worktree' as const } : undefined);
    const group = admitted(context, folder, own, others, skipped).filter(
      ({ realPath }) => !visits.some((other) => other.realPath === realPath),
    );
    if (group.length === 0) continue;
    const below = visits.findIndex(
      (visit) => isOfProject(visit) && homeOf(visit) !== folder && isInside(homeOf(visit), folder),
    );
    visits.splice(below < 0 ? visits.length : below, 0, ...group);
  }
  return { visits, skipped, agentsHiddenBy };
}

/** What a successful Read below `folder` brings from it. `present` is what the context holds. */
export function nestedAgentsMd(
  context: Context,
  start: Launch,
  folder: string,
  present: Visit[],
  skipped: SkippedFile[],
): Visit[] {
  const own = context.agentsMode.value === 'claude-md-or-agents-md' ? ownClaudeMd(context, folder) : undefined;
  return admitted(context, folder, barrier(context, own ?? start.agentsHiddenBy), present, skipped);
}
