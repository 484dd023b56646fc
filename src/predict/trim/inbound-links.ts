import { basename, dirname, join, relative, resolve } from 'node:path';
import { unique } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import { isSamePath, withSlashes } from '../../base/paths.js';
import { blankOutCode } from '../analysis/lines.js';
import { isMarkdown, type LaunchPart } from '../analysis/parts.js';
import type { EditPlan } from '../edits/plan.js';
import type { Project } from '../project.js';
import { documentsOf } from '../references/documents.js';
import { anchorsThatMove, applySplices, LINK, linkBetween, type Splice } from './references.js';

/** A Markdown file that refers to a part, and the changes that make it refer to the part's new place. */
interface Referrer {
  path: string;
  text: string;
  splices: Splice[];
}

function markdownFiles(project: Project, plan: EditPlan): string[] {
  const listed = [...project.loader.scan().files]
    .filter(([folder]) => !project.isInDependency(folder))
    .flatMap(([folder, names]) => names.filter(isMarkdown).map((name) => join(folder, name)))
    .filter((path) => !project.files.isLink(path));
  return unique([...listed, ...plan.changes.map(({ path }) => path)]);
}

/** The files, as `plan` leaves them, that link to a part or, if its file is gone, that tell Claude the file's path. */
export function referrersOf(project: Project, plan: EditPlan, part: LaunchPart, destination: string): Referrer[] {
  const { root } = project.context;
  const { realPath } = part.node;
  const isGone = plan.textOf(realPath) === undefined;
  const anchors = anchorsThatMove(part);
  const fromRoot = (path: string): string => withSlashes(relative(root, path));
  const instructions = new Set(isGone ? documentsOf(project).map(({ path }) => project.realPath(path)) : []);
  // A link can name the file through a symbolic link, as CLAUDE.md often is to AGENTS.md.
  const names = unique([realPath, part.node.path].map((path) => basename(path)));

  const linksIn = (path: string, text: string): Splice[] =>
    [...blankOutCode(text).matchAll(LINK)].flatMap(({ 0: match, index }) => {
      const bracket = match.startsWith('<') ? 1 : 0;
      const link = match.slice(bracket, match.length - bracket);
      const written = link.replace(/#.*/, '');
      const [name = '', anchor = ''] = [written, link.slice(written.length)].map(
        (each) => orUndefined(() => decodeURI(each)) ?? each,
      );
      const target = name.startsWith('/') ? join(root, name) : resolve(dirname(path), name);
      if (!name || !isSamePath(project.realPath(target), realPath) || !(isGone || anchors.get(anchor))) return [];
      return [{ start: index + bracket, end: index + bracket + written.length, text: linkBetween(path, destination) }];
    });
  const mentionsIn = (text: string): Splice[] =>
    [...text.matchAll(/[\w./@-]*[\w]/g)]
      .filter(([word]) => word === fromRoot(realPath) && word.includes('/'))
      .map(({ 0: word, index }) => ({ start: index, end: index + word.length, text: fromRoot(destination) }));

  return markdownFiles(project, plan).flatMap((path) => {
    const text = plan.textOf(path);
    if (!text || !names.some((name) => text.includes(name) || text.includes(encodeURI(name)))) return [];
    const splices = [...linksIn(path, text), ...(instructions.has(path) ? mentionsIn(text) : [])];
    return splices.length > 0 ? [{ path, text, splices }] : [];
  });
}

/** Adds the edits that keep other files' references to a moved part working. */
export function withInboundLinks(project: Project, plan: EditPlan, part: LaunchPart, destination: string): EditPlan {
  let result = plan;
  for (const { path, text, splices } of referrersOf(project, plan, part, destination))
    result = result.withText(path, applySplices(text, splices));
  return result;
}
