import { basename, dirname, extname, sep } from 'node:path';
import { userShell } from '../../base/shell/quote.js';
import { type InstructionNode, importRootOf } from '../../loader/load-pass.js';
import type { LoadedInstruction } from '../../loader/loader.js';
import type { Project } from '../project.js';
import { memoize } from './memoize.js';
import { mainSections, type Section, sectionsOf } from './sections.js';

/** A part is what `trim` can move: a file that loads at launch or, with `section`, one section of such a file. */
export interface LaunchPart {
  node: InstructionNode;
  section?: Section;
}

/** The launch files that belong to the repository. Text from a personal file must not move into a shared one. */
export function sharedLaunchFiles(project: Project): LoadedInstruction[] {
  return project.loader.atLaunch().filter(({ file }) => file.scope === 'Project' && !file.outside);
}

export function isMarkdown(path: string): boolean {
  return /\.md$/i.test(path);
}

/** Sections can move out of a CLAUDE.md or AGENTS.md, but the file itself never moves. */
export function isMainFile({ kind, path }: InstructionNode): boolean {
  return kind === 'claude-md' || kind === 'agents-md' || (kind === 'import' && basename(path) === 'AGENTS.md');
}

/** Everything that could move out of the launch: each file, followed by its main sections. */
export const launchParts = memoize((project: Project): LaunchPart[] =>
  sharedLaunchFiles(project).flatMap(({ node }) => {
    const sections = isMarkdown(node.path) ? mainSections(sectionsOf(node.document)) : [];
    return [...(isMainFile(node) ? [] : [{ node }]), ...sections.map((section) => ({ node, section }))];
  }),
);

export function partSource({ node: { document }, section }: LaunchPart): string {
  return document.source.slice(section?.start ?? document.frontmatter?.end, section?.end);
}

/** The source of a part without the section's heading. */
export function partBody(part: LaunchPart): string {
  return part.section ? part.node.document.source.slice(part.section.body, part.section.end) : partSource(part);
}

export function fileStem(path: string): string {
  return basename(path, extname(path));
}

export function partTitle({ node, section }: LaunchPart): string {
  const first = section ?? (isMarkdown(node.path) ? sectionsOf(node.document)[0] : undefined);
  return first && (section || first.depth === 1) ? first.heading : fileStem(node.path);
}

/** The name of a part for `briefed trim --move`. A heading that occurs twice in its file also gets its line. */
export function moveTargetName(project: Project, { node, section }: LaunchPart): string {
  const file = project.show(node.path);
  if (!section) return file;
  const sameHeading = sectionsOf(node.document).filter(({ heading }) => heading === section.heading);
  return `${file}#${section.heading}${sameHeading.length > 1 ? `:${section.line}` : ''}`;
}

/** PowerShell 5.1 cannot pass a double quote to a program. `sectionsNamed` accepts this mark in its place. */
export const DOUBLE_QUOTE_STAND_IN = '\u201d';

/** The name of a part, not yet quoted, for a command that the user is told to run. */
export function moveTargetArgument(project: Project, part: LaunchPart): string {
  const name = moveTargetName(project, part);
  if (userShell() !== 'powershell') return name;
  const file = project.show(part.node.path);
  return file + name.slice(file.length).replaceAll('"', DOUBLE_QUOTE_STAND_IN);
}

/** The folder whose `.claude` receives text that moves out of this file. A rule's patterns are relative to it. */
export function baseFolderOf(project: Project, node: InstructionNode): string {
  const { path, kind } = importRootOf(node);
  const { root, cwd } = project.context;
  const dotClaude = path.lastIndexOf(`${sep}.claude${sep}`);
  if (dotClaude >= root.length) return path.slice(0, dotClaude);
  return kind === 'rule' ? cwd : dirname(path);
}

/** Without a section, the part is the whole file, which holds every line. */
export function isLineInSection(line: number, section: Section | undefined): boolean {
  return !section || (line >= section.line && line < section.endLine);
}

/** The files that a part's imports bring to the launch, at any depth. */
export function partImports(project: Project, { node, section }: LaunchPart): LoadedInstruction[] {
  const comesThrough = ({ parent, line = 0 }: InstructionNode): boolean =>
    parent !== undefined && (parent.realPath === node.realPath ? isLineInSection(line, section) : comesThrough(parent));
  return project.loader.atLaunch().filter((each) => comesThrough(each.node));
}

/** The tokens of a part's own text, as delivered. */
export function partTokens(project: Project, part: LaunchPart): number {
  const whole = !part.section && project.loader.atLaunch().find(({ node }) => node === part.node);
  if (whole) return whole.file.tokens;
  const withoutComments = partSource(part).replace(/^<!--[\s\S]*?-->/gm, '');
  return project.tokens(withoutComments.trim());
}
