import { getOrCreate } from '../base/collections.js';
import { estimateTokens } from '../base/tokens/estimate.js';
import { nestedAgentsMds } from './agents-md.js';
import { toLoadedFile } from './delivery.js';
import type { FirstRead } from './first-read.js';
import { nestedFolders } from './folders.js';
import type { LaunchContext } from './launch-context.js';
import { asSkipped, type InstructionNode, type LaunchFiles } from './load-pass.js';
import { globalLookalikes, loadsDespiteCase, projectLookalikes } from './lookalikes.js';
import {
  ancestorCandidates,
  globalCandidates,
  nestedCandidates,
  type OnDemandCandidate,
  onDemandPass,
} from './on-demand.js';
import { writtenPatterns } from './patterns/paths-key.js';
import { projectTree } from './project-tree.js';
import { conditionalSkills, subfolderSkills } from './skills/on-read.js';
import type { SkillRecord } from './skills/skill.js';
import { countMatches, type WaitingText } from './trigger-matches.js';
import { onDemandDisabledBy, resolveTrigger } from './triggers.js';
import type { SkippedFile, WaitingFile } from './types.js';
import type { WalkedFolder } from './walk.js';

export interface WaitingInstruction {
  node: InstructionNode;
  file: WaitingFile & { text: string };
  /** One of the project's files that would load this one. */
  example?: string;
}

/** What a walk of the project finds. */
export interface ProjectScan {
  waiting: WaitingInstruction[];
  skipped: SkippedFile[];
  /** The misnamed files that load only because this disk ignores letter case. */
  miscased: SkippedFile[];
  firstRead: FirstRead;
  /** For the path of each waiting skill, one of the project's files whose Read lists it. */
  skillExamples: Map<string, string | undefined>;
  /** The folders below the starting one that hold a `.claude`, and whether git ignores them. */
  nestedProjects: { path: string; ignored: boolean }[];
  /** The names of the files that git does not ignore, by the absolute path of their folder. */
  files: Map<string, string[]>;
  /** False when the walk stopped at its limit. */
  complete: boolean;
}

class ProjectScanner {
  readonly waiting = new Map<string, WaitingInstruction & WaitingText>();
  readonly skills: (WaitingText & { path: string })[] = [];
  readonly skipped: SkippedFile[] = [];
  readonly lookalikes: SkippedFile[] = [];
  readonly nestedProjects: ProjectScan['nestedProjects'] = [];
  private readonly atLaunch: Set<string>;

  constructor(
    private readonly context: LaunchContext,
    private readonly launch: LaunchFiles,
  ) {
    this.atLaunch = new Set(launch.nodes.map(({ path }) => path));
  }

  /** Adds the scoped rules of the starting folder, its ancestors, the user and managed policy, and the scoped skills. */
  addInherited(): void {
    const { context } = this;
    const pass = onDemandPass(context, this.skipped);
    const global = globalCandidates(context, pass);
    this.addCandidates([...ancestorCandidates(context, pass), ...global], false);
    this.addSkills(conditionalSkills(context), context.cwd);
  }

  addFolder(folder: WalkedFolder): void {
    const { path, name, entries, ignored } = folder;
    if (!ignored) this.lookalikes.push(...projectLookalikes(this.context, path, entries));
    if (name) this.addCandidates(this.candidatesIn(folder), ignored);
    if (name && !ignored) this.addSkills(subfolderSkills(this.context, path), path);
  }

  private candidatesIn({ path, ignored, entries }: WalkedFolder): OnDemandCandidate[] {
    const { context, launch } = this;
    if (entries.some(({ name }) => name === '.claude')) this.nestedProjects.push({ path, ignored });
    // Ignored folders mostly hold dependencies, whose skipped files the user cannot fix.
    const skipped = ignored ? [] : this.skipped;
    const isSearched = nestedFolders(context.cwd, path).at(-1) === path;
    const own = isSearched ? nestedCandidates(context, onDemandPass(context, skipped), path) : [];
    return [...own, ...nestedAgentsMds(context, launch, path, skipped).filter(({ base }) => base === path)];
  }

  private addCandidates(candidates: OnDemandCandidate[], ignored: boolean): void {
    for (const { node, base, scoped } of candidates) {
      if (this.atLaunch.has(node.path)) continue;
      const patterns = scoped ? writtenPatterns(node.document.frontmatter?.data.paths) : undefined;
      const waiting = getOrCreate(this.waiting, node.path, () => ({
        node,
        file: { ...toLoadedFile(this.context, node, true), base, scoped, patterns, matches: 0, ignored },
        triggers: [],
      }));
      waiting.triggers.push({ base, globs: scoped ? (node.document.globs ?? []) : undefined });
    }
  }

  /** Adds the listing lines of the waiting skills. */
  private addSkills(records: SkillRecord[], base: string): void {
    for (const { path, status, line } of records) {
      if (status.state !== 'waiting' || !line) continue;
      const file = { tokens: estimateTokens(line.text, this.context.limits.tokenizer), matches: 0 };
      this.skills.push({
        path,
        file,
        triggers: [{ base, globs: status.cause === 'paths' ? status.globs : undefined }],
      });
    }
  }
}

/** Finds every file that could load on demand, and what the first Read costs. */
export function scanProject(context: LaunchContext, launch: LaunchFiles): ProjectScan {
  const scanner = new ProjectScanner(context, launch);
  scanner.addInherited();
  const tree = projectTree(context, context.machine.cache);
  for (const folder of tree.withInstructions) scanner.addFolder(folder);
  let waiting = [...scanner.waiting.values()];
  let firstRead = countMatches(
    tree,
    [...waiting, ...scanner.skills],
    (path) => 'path' in resolveTrigger(context, path),
  );
  let skippedOnDemand = scanner.skipped;
  const disabledBy = onDemandDisabledBy(context);
  if (disabledBy) {
    const nodes = waiting.map(({ node }) => node);
    skippedOnDemand = asSkipped(nodes, { cause: 'disabled', ...disabledBy });
    waiting = [];
    firstRead = { files: firstRead.files, typical: 0 };
  }
  const lookalikes = [...globalLookalikes(context), ...scanner.lookalikes];
  const miscased = lookalikes.filter((skip) => loadsDespiteCase(context, skip));
  const unread = lookalikes.filter((skip) => !miscased.includes(skip));
  const skipped = [...skippedOnDemand.map((skip) => ({ ...skip, lazy: true })), ...unread];
  const skillExamples = new Map(scanner.skills.map(({ path, example }) => [path, example]));
  const { nestedProjects } = scanner;
  const { files, complete } = tree;
  return { waiting, skipped, miscased, firstRead, skillExamples, nestedProjects, files, complete };
}
