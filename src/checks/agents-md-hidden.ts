import { basename, dirname } from 'node:path';
import { adviceFor } from '../loader/causes.js';
import { spellingOf } from '../loader/near-miss.js';
import type { Fix, Problem } from './finding.js';
import { lineEndOf } from './lines.js';
import type { Project } from './project.js';

/** Whether an AGENTS.md only sends other tools to CLAUDE.md: it is brief, and names that every few sentences. */
function isPointer(text: string): boolean {
  return text.length < Math.min(2000, 500 * (text.match(/\bCLAUDE\.md\b/g)?.length ?? 0));
}

function wordsOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length > 3 && !line.startsWith('#'));
}

/** Whether nearly every line of a hidden file is in the file that hides it. */
function isCopy(text: string, hider: string): boolean {
  const known = new Set(wordsOf(hider));
  const lines = wordsOf(text);
  return (
    hider.includes(text.trim()) ||
    (lines.length > 0 && lines.filter((line) => known.has(line)).length >= lines.length * 0.9)
  );
}

/** Certain only where the CLAUDE.md beside it already sends the reader there. */
function fixOf(path: string, hider: string, source: string): Fix | undefined {
  const name = spellingOf(path, dirname(hider));
  if (basename(hider) !== 'CLAUDE.md' || !/^(?:\.\.\/)?AGENTS\.md$/.test(name) || !source.includes(name))
    return undefined;
  const end = lineEndOf(source);
  const isLinkAsText = source.trim().replace(/^\.\//, '') === name;
  const text = isLinkAsText
    ? `${source.replace(/\S/, '@$&').trimEnd()}${end}`
    : `${source}${source.endsWith('\n') ? '' : end}${end}@${name}${end}`;
  return { change: { path: hider, text }, expect: { path } };
}

export function* agentsMdHidden(project: Project): Iterable<Problem> {
  const { model, show } = project;
  const textOf = (path: string): string =>
    model.context.document(model.context.files.realPath(path) ?? path)?.text ?? '';
  for (const skip of model.skipped()) {
    const { path, cause, by = '', parent } = skip;
    if (cause !== 'hidden' || parent || project.isInDependency(dirname(path)) || project.isTemplate(path)) continue;
    const text = textOf(path);
    if (isPointer(text) || isCopy(text, textOf(by))) continue;
    const { explanation, remedy } = adviceFor(skip, show);
    const fix = fixOf(path, by, model.context.files.read(by) ?? '');
    yield {
      code: 'agents-md-hidden',
      path,
      message: `It never loads. ${explanation}`,
      remedy,
      tokens: project.tokens(text),
      fix,
    };
  }
}
