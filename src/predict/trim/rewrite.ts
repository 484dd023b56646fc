import { BriefedError } from '../../base/errors.js';
import { isSamePath } from '../../base/paths.js';
import type { InstructionNode } from '../../loader/load-pass.js';
import { byteOrderMarkOf, lineEndOf, type MarkdownLine, markdownLines } from '../analysis/lines.js';
import { type LaunchPart, partBody, partImports, sharedLaunchFiles } from '../analysis/parts.js';
import { type Section, sectionsOf } from '../analysis/sections.js';
import type { EditPlan } from '../edits/plan.js';
import type { Project } from '../project.js';
import type { Destination } from './destinations.js';
import { withFrontmatterKey } from './frontmatter.js';
import { referrersOf, withInboundLinks } from './inbound-links.js';
import { applySplices, importSites, rebaseReferences, type Splice, withLinkDefinitions } from './references.js';
import { isRule, ruleWithPatterns } from './scope.js';
import { closeGap, endOfOwnText, promoteHeadings } from './tidy.js';
import {
  inlinePointerTo,
  listedPointerTo,
  MAX_INTRODUCTION_LENGTH,
  pathMention,
  pointerTo,
  skillDescription,
} from './wording.js';

// The edits that each kind of move makes. Every function adds to `base`, and its part is one of `base.project`.

const BULLET = /^\s*(?:[-*+]|\d+[.)]) /;

/** A part's text without its imports, headings and comments. */
function ownWords(part: LaunchPart): string {
  return partBody(part)
    .replace(/<!--[\s\S]*?-->|^#+ .*|(?<!\S)@(?:\\ |\S)+/gm, '')
    .trim();
}

/** Whether a part is only there to import files. Read does not expand imports, so no pointer may lead to it. */
export function onlyIntroducesImports(project: Project, part: LaunchPart): boolean {
  return partImports(project, part).length > 0 && ownWords(part).length <= MAX_INTRODUCTION_LENGTH;
}

/** The files that Claude has to read to get all that a part imports. A rule loads without the import. */
function importedTexts(project: Project, part: LaunchPart): LaunchPart[] {
  const parts = partImports(project, part).flatMap(({ node }) => (isRule(node) ? [] : { node }));
  return parts.filter((each) => partImports(project, each).length === 0 || /\p{L}/u.test(ownWords(each)));
}

/** The files that hold the text of an imported file: itself, unless it has only imports, and all that it imports. */
function textsOfFile(project: Project, node: InstructionNode): LaunchPart[] {
  const imported = importedTexts(project, { node });
  return imported.length > 0 && !/\p{L}/u.test(ownWords({ node })) ? imported : [{ node }, ...imported];
}

function listItems(project: Project, files: LaunchPart[]): string[] {
  return files.map((file) => listedPointerTo(project, file, file.node.realPath));
}

/** The pointer to a part's new file, followed by one for each file that the part imported. */
function pointerBlock(project: Project, part: LaunchPart, path: string, lineEnd: string): string {
  const items = listItems(project, importedTexts(project, part)).map((item) => `- ${item}`);
  return [pointerTo(project, part, path), ...(items.length > 0 ? ['', ...items] : [])].join(lineEnd);
}

function lineOf(lines: MarkdownLine[], site: Splice): { index: number; isAlone: boolean } {
  const index = lines.findLastIndex(({ start }) => start <= site.start);
  return { index, isAlone: lines[index]?.text.replace(BULLET, '').trim() === site.text };
}

/** What replaces an import: a short note inside a sentence, list items among other files, or else a sentence. */
function importAsPointer(project: Project, source: string, site: Splice, imported: InstructionNode): Splice {
  const lines = markdownLines(source);
  const { index, isAlone } = lineOf(lines, site);
  const files = textsOfFile(project, imported);
  if (!isAlone)
    return { ...site, text: files.map((file) => inlinePointerTo(project, file, file.node.realPath)).join(', ') };
  const bullet = BULLET.exec(lines[index]?.text ?? '')?.[0];
  const isAmongFiles = [lines[index - 1], lines[index + 1]].some((line) => /^(?:@|- )/.test(line?.text ?? ''));
  const [only] = files;
  if (only && files.length === 1 && !bullet && !isAmongFiles)
    return { ...site, text: pointerTo(project, only, only.node.realPath) };
  return { ...site, text: (bullet ? '' : '- ') + listItems(project, files).join(lineEndOf(source) + (bullet ?? '- ')) };
}

/** Turns a part's imports into pointers where they stand. */
export function pointInPlace(base: EditPlan, part: LaunchPart): EditPlan {
  const { project } = base;
  const { source } = part.node.document;
  const { start = 0, end = source.length } = part.section ?? {};
  const imports = partImports(project, part);
  const splices = importSites(project, part.node).flatMap((site) => {
    const imported = imports.find(({ node }) => isSamePath(node.realPath, project.realPath(site.path)));
    return imported && site.start >= start && site.end <= end
      ? [importAsPointer(project, source, site, imported.node)]
      : [];
  });
  return base.withText(part.node.realPath, applySplices(source, splices));
}

/** Removes every import of a file. One on its own line is deleted, and any other becomes the path of `mentioned`. */
function withoutImports(base: EditPlan, part: LaunchPart, mentioned: string, asPointer: boolean): EditPlan {
  const { project } = base;
  let plan = base;
  for (const { node } of sharedLaunchFiles(project).filter((each) => each.node !== part.node)) {
    const sites = importSites(project, node).filter((site) =>
      isSamePath(project.realPath(site.path), part.node.realPath),
    );
    let { source } = node.document;
    // Going from the last import to the first keeps the offsets of the remaining ones valid.
    for (const site of sites.toSorted((a, b) => b.start - a.start)) {
      const lines = markdownLines(source);
      const { index, isAlone } = lineOf(lines, site);
      if (asPointer) source = applySplices(source, [importAsPointer(project, source, site, part.node)]);
      else if (!isAlone) source = applySplices(source, [{ ...site, text: pathMention(project, part, mentioned) }]);
      else
        source = closeGap(source.slice(0, lines[index]?.start), source.slice(lines[index + 1]?.start ?? source.length));
    }
    if (sites.length > 0) plan = plan.withText(node.realPath, source);
  }
  return plan;
}

function withFrontmatter(project: Project, part: LaunchPart, destination: Destination, text: string): string {
  if (destination.to === 'pointer') return text;
  const scoped = withFrontmatterKey(project, text, 'paths', destination.patterns);
  if (destination.to === 'rule') return scoped;
  const named = withFrontmatterKey(project, scoped, 'name', destination.name);
  return withFrontmatterKey(project, named, 'description', skillDescription(part));
}

export function moveSection(base: EditPlan, part: LaunchPart, section: Section, destination: Destination): EditPlan {
  const { project } = base;
  const { document, realPath } = part.node;
  const { source } = document;
  const { start, body } = section;
  const end = endOfOwnText(source, section);
  const lineEnd = lineEndOf(source);
  const isPointer = destination.to === 'pointer';
  const { moved, left } = rebaseReferences(project, part, destination);

  const headings = promoteHeadings(source, sectionsOf(document), section);
  const text = applySplices(source, [...headings, ...moved], start, end).replace(/(?:\r?\n)+$/, '') + lineEnd;
  const others = applySplices(source, moved, 0, start) + applySplices(source, moved, end);
  const created = byteOrderMarkOf(source) + (isPointer ? '' : lineEnd) + withLinkDefinitions(text, others);

  const above = applySplices(source, left, 0, start);
  const below = applySplices(source, left, end);
  // The heading stays, because otherwise the pointer would seem to belong to the section above.
  const heading = source.slice(start, body).trimEnd();
  const gap = below === '' || /^[ \t]*\r?\n/.test(below) ? '' : lineEnd;
  const remaining = isPointer
    ? above + [heading, '', pointerBlock(project, part, destination.path, lineEnd), gap + below].join(lineEnd)
    : closeGap(above, below);
  const plan = base
    .withText(destination.path, withFrontmatter(project, part, destination, created))
    .withText(realPath, withLinkDefinitions(remaining, source.slice(start, end)));
  return withInboundLinks(project, plan, part, destination.path);
}

export function moveFile(base: EditPlan, part: LaunchPart, destination: Destination): EditPlan {
  const { project } = base;
  const { realPath, document } = part.node;
  const { source } = document;
  const { to, path } = destination;
  if (path === realPath) {
    const plan = withoutImports(base, part, path, to === 'pointer');
    return to === 'rule' ? plan.withText(realPath, ruleWithPatterns(project, part.node, destination.patterns)) : plan;
  }
  const { moved } = rebaseReferences(project, part, destination);
  const text = withFrontmatter(project, part, destination, applySplices(source, moved));
  const lineEnd = lineEndOf(source);
  const unimported = withoutImports(base, part, path, false);
  const plan =
    to === 'pointer'
      ? unimported
          .withText(path, text)
          .withText(realPath, byteOrderMarkOf(source) + pointerBlock(project, part, path, lineEnd) + lineEnd)
      : unimported.withText(realPath, text).withRename(realPath, path);
  return withInboundLinks(project, plan, part, path);
}

/** Deletes a section or a rule. Any other file may have other readers, so it only stops being imported. */
export function deletePart(base: EditPlan, part: LaunchPart): EditPlan {
  const { project } = base;
  const { node, section } = part;
  const { source } = node.document;
  let plan: EditPlan;
  if (section) {
    const remaining = closeGap(source.slice(0, section.start), source.slice(endOfOwnText(source, section)));
    plan = base.withText(node.realPath, withLinkDefinitions(remaining, source.slice(section.start, section.end)));
  } else {
    plan = withoutImports(base, part, node.realPath, false);
    if (!isRule(node)) return plan;
    plan = plan.withoutFile(node.realPath);
  }
  const { left } = rebaseReferences(project, part, { to: 'pointer', name: '', path: node.realPath });
  const isLinkedInFile = left.some(({ start }) => section && (start < section.start || start >= section.end));
  const referrer = isLinkedInFile ? node.realPath : referrersOf(project, plan, part, node.realPath)[0]?.path;
  if (!referrer) return plan;
  throw new BriefedError(
    'refused',
    `Nothing was deleted: ${project.show(referrer)} refers to this text.\nChange that reference first.`,
  );
}
