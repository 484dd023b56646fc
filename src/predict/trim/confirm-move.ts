import { basename } from 'node:path';
import { BriefedError } from '../../base/errors.js';
import { isSamePath } from '../../base/paths.js';
import { skillCompactionCut } from '../../loader/skills/compaction.js';
import { skillListing } from '../../loader/skills/listing.js';
import { isLineInSection, type LaunchPart, partImports, sharedLaunchFiles } from '../analysis/parts.js';
import { failedImports } from '../checks/failed-imports.js';
import { foreignImports } from '../checks/foreign-imports.js';
import { hiddenText } from '../checks/hidden-text.js';
import { unparsedImports } from '../checks/unparsed-imports.js';
import type { EditPlan } from '../edits/plan.js';
import type { Finding } from '../finding.js';
import type { Project } from '../project.js';
import { runChecks } from '../run-checks.js';
import type { SuggestedKind } from './advice/types.js';
import { importSites } from './references.js';

/** Frontmatter keys that do nothing in a rule, but give a skill permissions or change how it runs. */
const SKILL_ONLY_KEYS = ['allowed-tools', 'hooks', 'model', 'context', 'agent'];
/** Errors in the text itself, which moving the text does not solve. */
const TEXT_ERROR_CODES = ['import-missing', 'import-ignored', 'hidden-text'];

function refuse(reason: string, remedy: string): never {
  throw new BriefedError('refused', `Nothing was moved: ${reason}.\n${remedy}`);
}

function confirmRule(after: Project, path: string): void {
  const name = after.show(path);
  const rule = after.loader.scan().waiting.find(({ node }) => node.realPath === path);
  if (!rule?.file.scoped)
    refuse(`${name} would not load as a scoped rule`, 'Check claudeMdExcludes, or use --to pointer.');
  const [imported] = partImports(after, { node: rule.node });
  if (imported) {
    const reason = `the text imports ${after.show(imported.node.path)}, which would load at launch even from a scoped rule`;
    refuse(reason, 'Move that file first, or use --to pointer or --to skill.');
  }
  const { cut } = rule.file;
  if (cut) refuse(`Claude Code would cut ${name} at line ${cut.line}`, 'Move smaller sections, or use --to pointer.');
}

function confirmSkill(before: Project, after: Project, path: string): string[] {
  const { context } = after;
  const name = after.show(path);
  const skill = after.loader.skills().find((each) => context.files.realPath(each.path) === path);
  const withoutDescription = ({ loader }: Project): string[] =>
    skillListing(loader.context)
      .entries.filter(({ described }) => !described)
      .map((entry) => entry.name);
  if (!skill || !skillListing(context).entries.some((entry) => entry.path === skill.path))
    refuse(`Claude Code would not list ${name} as a skill`, 'Correct the frontmatter, or use --to pointer.');
  const { error, data = {} } = context.document(path)?.frontmatter ?? {};
  if (error) refuse(`the frontmatter is not valid YAML (${error.message})`, 'Correct it, or use --to pointer.');
  const skillKey = SKILL_ONLY_KEYS.find((key) => key in data);
  if (skillKey)
    refuse(`"${skillKey}" in the frontmatter would take effect in a skill`, 'Remove it, or use --to pointer.');
  const undescribed = withoutDescription(after).filter((each) => !withoutDescription(before).includes(each));
  const cut = skillCompactionCut(context, skill);
  const notes = [`Claude picks a skill by its description, so make the one in ${name} say when it is needed.`];
  if (undescribed.length > 0)
    notes.push(`The list of skills is full, so it has no description for ${undescribed.join(', ')}.`);
  if (cut) notes.push(`After a compaction the skill is restored only up to line ${cut.line}.`);
  return notes;
}

function confirmLaunch(before: Project, after: Project, part: LaunchPart): void {
  const loaded = ({ loader }: Project): string[] => loader.launch.nodes.map(({ realPath }) => realPath);
  const mayLeave = [part, ...partImports(before, part)].map(({ node }) => node.realPath);
  const isEmptied = (path: string): boolean => !after.context.document(path)?.text.trim();
  const entered = loaded(after).find((path) => !before.loadsAtLaunch(path));
  const lost = loaded(before).find(
    (path) => !after.loadsAtLaunch(path) && !mayLeave.includes(path) && !isEmptied(path),
  );
  const other = entered ?? lost;
  if (other) refuse(`${after.show(other)} would ${entered ? 'enter' : 'leave'} the launch`, 'Move a smaller part.');
  if (after.launchTokens() >= before.launchTokens())
    refuse('the launch would cost no less', 'Move a larger part, or use --to rule.');
}

/** A file may move only if no symbolic link leads to it, and no import remains that the move does not rewrite. */
function confirmNothingBreaks(before: Project, after: Project, { node }: LaunchPart): void {
  const { files } = before.context;
  if (after.files.isFile(node.realPath)) return;
  const remedy = 'Use --to pointer, which leaves a file in its place.';
  const link = [node, ...after.loader.skipped()].find(
    ({ path }) => files.isLink(path) && isSamePath(files.realPath(path), node.realPath),
  );
  if (link) refuse(`the link ${before.show(link.path)} would lead nowhere`, remedy);
  const edited = new Set(sharedLaunchFiles(before).map((each) => each.node.realPath));
  const importer = before
    .instructions()
    .filter((each) => !edited.has(each.node.realPath))
    .find((each) => importSites(before, each.node).some(({ path }) => isSamePath(files.realPath(path), node.realPath)));
  if (importer) refuse(`${before.show(importer.node.path)} also imports the file, and would lose it`, remedy);
}

function textErrors(project: Project): Finding[] {
  const found = runChecks(project, [failedImports, foreignImports, unparsedImports, hiddenText]);
  return found.map(({ finding }) => finding).filter(({ code }) => TEXT_ERROR_CODES.includes(code));
}

/** After the move, `check` must still report each error in the part and in the files that the part imports. */
function confirmNoFindingIsLost(before: Project, after: Project, part: LaunchPart): void {
  const imported = new Set(partImports(before, part).map(({ node }) => node.realPath));
  const earlier = textErrors(before);
  const inPart = earlier.filter(
    ({ path, line }) => imported.has(path) || (path === part.node.realPath && isLineInSection(line, part.section)),
  );
  const later = inPart.length > 0 ? textErrors(after) : [];
  const count = (all: Finding[], code: string): number => all.filter((each) => each.code === code).length;
  const finding = inPart.find(({ code }) => count(later, code) < count(earlier, code));
  if (!finding) return;
  const place = `${before.show(finding.path)}:${finding.line}`;
  refuse(`"briefed check" would no longer report ${finding.code} at ${place}`, `${finding.message} ${finding.remedy}`);
}

/** Whether text that git tracks would go to a file that it ignores. */
export function becomesIgnored(before: Project, after: Project, part: LaunchPart, path: string): boolean {
  return !before.isGitIgnored(part.node.realPath) && after.isGitIgnored(path);
}

/** Notes on imports that no longer load, on files that still name the moved file, and on who else loses the text. */
function sideEffectNotes(before: Project, after: Project, part: LaunchPart, to: SuggestedKind, path: string): string[] {
  const { realPath } = part.node;
  const name = basename(realPath);
  const list = (paths: string[]): string => paths.map(after.show).join(', ');
  const imports = partImports(before, part).map(({ node }) => node.realPath);
  const unloaded = imports.filter((each) => !after.loadsAtLaunch(each));
  const mentions = after.files.isFile(realPath)
    ? []
    : after.instructions().filter(({ file }) => file.text.includes(name));
  const leavesAgentsMd = name === 'AGENTS.md' && to !== 'pointer';
  return [
    unloaded.length > 0 && `These imported files leave the launch too: ${list(unloaded)}.`,
    mentions.length > 0 && `${name} is still named in ${list(mentions.map(({ file }) => file.path))}.`,
    leavesAgentsMd && 'Other tools that read AGENTS.md do not load rules or skills from .claude.',
    becomesIgnored(before, after, part, path) &&
      `Git ignores ${after.show(path)}. Add it with "git add -f", or others will lose this text.`,
  ].filter((note) => note !== false);
}

/** Throws unless the loader confirms that the plan moves `part` out of the launch and into `path`. Returns notes. */
export function confirmMove(
  before: Project,
  plan: EditPlan,
  part: LaunchPart,
  to: SuggestedKind,
  path: string,
): string[] {
  const after = plan.project;
  const real = after.files.realPathSoFar(path);
  if (to === 'rule') confirmRule(after, real);
  const notes = to === 'skill' ? confirmSkill(before, after, real) : [];
  confirmLaunch(before, after, part);
  confirmNothingBreaks(before, after, part);
  if (to === 'delete') return [];
  confirmNoFindingIsLost(before, after, part);
  return [...notes, ...sideEffectNotes(before, after, part, to, real)];
}
