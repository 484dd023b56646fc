import { isSamePath } from '../base/paths.js';
import { totalTokens } from '../loader/context/entry.js';
import { type ParsedDocument, parseDocument } from '../loader/text/document.js';
import { textWithSourceLines } from '../loader/text/passages.js';
import { type Section, sectionsOf } from '../predict/analysis/sections.js';
import type { CheckedFile, Project } from '../predict/project.js';
import { countOf } from './text.js';

/** What a file or one of its sections costs. `line` is numbered from 0. */
export interface Cost {
  line: number;
  label: string;
}

export const tokensLabel = (tokens: number): string => `~${countOf(tokens, 'token')}`;

function importedTokens(project: Project, { node }: CheckedFile): number {
  const imported = project.instructions().filter((each) => each.node.parent?.realPath === node.realPath);
  return imported.reduce((sum, each) => sum + each.file.tokens + importedTokens(project, each), 0);
}

/** The cost of an instruction file, and when it is paid. */
export function instructionCost(project: Project, checked: CheckedFile): string {
  const { file, waiting } = checked;
  const imported = importedTokens(project, checked);
  const when = waiting ? `on demand, for ${countOf(waiting.matches, 'file')}` : 'in every session';
  return `${tokensLabel(file.tokens)} ${when}${imported > 0 ? `, and ${tokensLabel(imported)} in imports` : ''}`;
}

/** A section includes its subsections, but not what the model never gets: comments, and the lines from `cutLine` on. */
function sectionCosts(project: Project, document: ParsedDocument, text: string, cutLine?: number): Cost[] {
  const lines = text.split(/\r\n|\r|\n/, cutLine && cutLine - 1);
  const { source, frontmatter } = document;
  const isWholeFile = ({ start, end }: Section): boolean =>
    end === source.length && source.slice(frontmatter?.end, start).trim() === '';
  const sections = sectionsOf(document).filter((section) => !isWholeFile(section));
  return sections.map(({ line, endLine }) => {
    const section = lines.slice(line - 1, endLine - 1).join('\n');
    return { line: line - 1, label: `Section: ${tokensLabel(project.tokens(section.trim()))}` };
  });
}

/** The cost of a file, and then of each section. Empty for a file that Claude Code does not send. */
export function costsOf(project: Project, path: string): Cost[] {
  const checked = project.instructionAt(path);
  if (checked) {
    const { document } = checked.node;
    const sections = sectionCosts(project, document, textWithSourceLines(document), checked.file.cut?.line);
    return [{ line: 0, label: instructionCost(project, checked) }, ...sections];
  }
  if (!path.endsWith('.md')) return [];
  const isThisFile = (each: { path: string }): boolean => isSamePath(project.realPath(each.path), path);
  const atLaunch = project.launchTexts().filter(isThisFile);
  const skill = project.skills().find(isThisFile);
  if (!skill && atLaunch.length === 0) return [];
  const document = parseDocument(project.read(path), project.context.claudeCode);
  const body = document.source.slice(document.frontmatter?.end).trim();
  const isBodyOnDemand = skill || atLaunch.some(({ kind }) => kind === 'agent-listing');
  const whenUsed = isBodyOnDemand ? `, and ${tokensLabel(project.tokens(body))} when used` : '';
  const label = `${tokensLabel(totalTokens(atLaunch))} in every session${whenUsed}`;
  return [{ line: 0, label }, ...sectionCosts(project, document, document.source)];
}
