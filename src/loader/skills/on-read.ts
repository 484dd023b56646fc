import { dirname, join, relative } from 'node:path';
import { addIfNew } from '../../base/collections.js';
import { withSlashes } from '../../base/paths.js';
import type { ContextEntry } from '../context/entry.js';
import { compareNames, skillsIn } from '../definitions.js';
import { searchedFolders } from '../folders.js';
import type { LaunchContext } from '../launch-context.js';
import { matchesPatterns, pathForPatterns } from '../patterns/match.js';
import { hasBinaryExtension } from '../triggers.js';
import { hidesSubfolderSkill, isBuiltInAlias, isBuiltInName } from './built-in.js';
import { folderNote, scopedNote } from './description.js';
import { loadFailure } from './discover.js';
import { isIgnoredFolder } from './ignored-folders.js';
import { skillsAtLaunch } from './listing.js';
import { entryOfSkill, type ListedSkill, type NamedSkill, renderListing, withAliases } from './render.js';
import { recordOf, type Skill, type SkillRecord, type SkillStatus } from './skill.js';
import { isInListing, visibilityOf } from './switches.js';

/** A skill that is not known at launch, and the line that it gets if it is the first to be found. */
export type LateSkill = SkillRecord & { skill: Skill };

/** The skills in `.claude/skills` of a folder below the starting one. Their `paths` have no effect. */
function skillsOfSubfolder(context: LaunchContext, folder: string): { skill: Skill; failure?: SkillStatus }[] {
  if (context.addDirs.includes(folder)) return [];
  const found = skillsIn(context, { folder: join(folder, '.claude'), scope: 'Project' });
  const isIgnored = found.length > 0 && isIgnoredFolder(context, folder);
  const folderLabel = withSlashes(relative(context.cwd, folder));
  return found.map((definition) => {
    const skill: Skill = { ...definition, form: 'skill', folderLabel };
    if (isIgnored) return { skill, failure: { state: 'rejected', cause: 'git-ignored' } };
    const isHidden = hidesSubfolderSkill(context, skill.name);
    return { skill, failure: isHidden ? { state: 'hidden', cause: 'same-name' } : loadFailure(context, skill) };
  });
}

/** Names the skills that were found after the launch. A subfolder's skill whose name is taken becomes `FOLDER:NAME`. */
function nameLateSkills(context: LaunchContext, skills: Skill[]): NamedSkill[] {
  const { names, listed, aliases } = skillsAtLaunch(context);
  const listedAliases = listed.flatMap(({ alias }) => alias ?? []);
  const sorted = skills.toSorted(
    (a, b) => compareNames(a.name, b.name) || compareNames(a.folderLabel ?? '', b.folderLabel ?? ''),
  );
  const named = sorted.map((skill): NamedSkill => {
    const { name, folderLabel, isAdded } = skill;
    if (folderLabel === undefined) return { skill, name };
    const namesakes = skills.filter((other) => other !== skill && other.name === name);
    const qualified = `${folderLabel}:${name}`;
    const clashesWithAlias = (isAdded && listedAliases.includes(name)) || (namesakes.length > 0 && aliases.has(name));
    const isTaken = names.has(name) || isBuiltInName(context, name) || isBuiltInAlias(name) || clashesWithAlias;
    if (isTaken || namesakes.some((other) => !other.folderLabel))
      return { skill, name: qualified, note: scopedNote(folderLabel, name) };
    return { skill, name: namesakes.length > 0 ? qualified : name, note: folderNote(folderLabel) };
  });
  return withAliases(context, named, [...names, ...listedAliases]);
}

/** An addition to the listing has the whole budget to itself. */
function renderAddition(context: LaunchContext, skills: NamedSkill[]): ListedSkill[] {
  const visible = skills.filter(({ skill, name }) => isInListing(visibilityOf(context, skill, name)));
  return renderListing(context, visible, []).skills;
}

function asWaiting(context: LaunchContext, skills: Skill[], waiting: SkillStatus): LateSkill[] {
  const named = nameLateSkills(context, skills);
  const lines = new Map(renderAddition(context, named).map(({ skill, line }) => [skill, line]));
  return named.map(({ skill, name }) => {
    const line = lines.get(skill);
    return { ...recordOf(skill, line ? waiting : visibilityOf(context, skill, name)), line };
  });
}

/** The state of each skill with `paths` at launch. One whose name is already taken is never added, unless its folder was. */
export function conditionalSkills(context: LaunchContext): LateSkill[] {
  const { conditional, listed, builtIns, names, pluginAliases } = skillsAtLaunch(context);
  return conditional.flatMap(({ skill, globs }) => {
    const by = listed.find(({ name }) => name === skill.name)?.skill.path ?? pluginAliases.get(skill.name);
    if (!skill.isAdded && (by || names.has(skill.name) || builtIns.some(({ name }) => name === skill.name)))
      return [recordOf(skill, { state: 'hidden', cause: 'same-name', by })];
    return asWaiting(context, [skill], { state: 'waiting', cause: 'paths', globs });
  });
}

/** The state at launch of each skill of a folder below the starting one. */
export function subfolderSkills(context: LaunchContext, folder: string): LateSkill[] {
  const found = skillsOfSubfolder(context, folder);
  if (found.length === 0) return [];
  const loadable = found.flatMap(({ skill, failure }) => (failure ? [] : [skill]));
  return [
    ...asWaiting(context, loadable, { state: 'waiting', cause: 'folder', folder }),
    ...found.flatMap(({ skill, failure }) => (failure ? [recordOf(skill, failure)] : [])),
  ];
}

/** Tracks which skills one agent has been told about as it reads files. */
export class SkillTracker {
  private readonly found = new Set<Skill>();
  private readonly searched = new Set<string>();
  private readonly announced = new Set<string>();

  constructor(private readonly context: LaunchContext) {}

  /** The lines that a Read adds to the listing. The file need not exist, but the Read must be allowed. */
  read(path: string): ContextEntry[] {
    const { context, found } = this;
    const real = context.files.realPathSoFar(path);
    if (hasBinaryExtension(path) || context.denials.some(({ covers }) => covers(path) || covers(real))) return [];
    const { conditional, listed, builtIns, names } = skillsAtLaunch(context);
    const known = found.size;
    for (const folder of searchedFolders(context.cwd, dirname(path))) {
      if (!addIfNew(this.searched, folder)) continue;
      for (const { skill, failure } of skillsOfSubfolder(context, folder)) if (!failure) found.add(skill);
    }
    const relativePath = pathForPatterns(context.cwd, path);
    for (const { skill, globs } of conditional)
      if ((skill.isAdded || !names.has(skill.name)) && matchesPatterns(globs, relativePath)) found.add(skill);
    if (found.size === known) return [];

    for (const { name } of [...listed, ...builtIns]) this.announced.add(name);
    const fresh = nameLateSkills(context, [...found]).filter(({ name }) => addIfNew(this.announced, name));
    return renderAddition(context, fresh).map((skill) => ({ ...entryOfSkill(skill, context.limits), trigger: path }));
  }
}
