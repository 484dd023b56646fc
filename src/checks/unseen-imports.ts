import { dirname, join } from 'node:path';
import { isGitIgnored } from '../loader/gitignore.js';
import { isInside } from '../loader/paths.js';
import { lineAt } from '../loader/text/lines.js';
import type { Problem } from './finding.js';
import { linesOf, onlyProse, unclosedIn } from './markdown-lines.js';
import type { Judged, Project } from './project.js';

// Failed imports that the loader does not record, because their text could as well be an address, a handle or code.

/** Chinese, Japanese and Thai put no space before a word, and an input method types a full-width `@`. */
const GLUED = /(?:(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}])@|＠)([\w./-]{1,300}\.md)(?![\w/-]|\.\w)/gu;
const ALONE = /^(?:[-*+] )?@(\S+)\s*$/;
const WEB_PAGE = /^https?:\/\/\S+\.md$/;
/** No handle, package or annotation is spelt like these. */
const FILE_NAME = /^(?:[\w.-]+\.(?:json|ya?ml|toml)|README|CONTRIBUTING|Makefile|Dockerfile)$/;

/** The file that `name` would bring, if it exists and nothing else brings it. */
function lostFile(project: Project, { visit }: Judged, name: string): string | undefined {
  const { files, root } = project.model.context;
  const path = join(dirname(visit.realPath), name);
  if (!isInside(path, root) || !files.isFile(path)) return undefined;
  const real = files.realPath(path);
  return project.instructions().some((each) => each.visit.realPath === real) ? undefined : path;
}

function* glued(project: Project, judged: Judged): Iterable<Problem> {
  const { source, firstLine } = judged.visit.document;
  if (source.search(GLUED) < 0) return;
  for (const { 0: written, 1: name = '', index } of onlyProse(source).matchAll(GLUED)) {
    const target = lostFile(project, judged, name);
    const line = lineAt(source, index);
    if (!target || line < firstLine) continue;
    yield {
      code: 'import-ignored',
      path: judged.file.path,
      line,
      subject: written,
      message: `${written} does not load: ${written.startsWith('@') ? 'no space comes before its @' : 'its sign is a full-width one'}.`,
      remedy: `Write @${name} with a space on each side.`,
      tokens: project.tokens(project.model.context.files.read(target) ?? ''),
    };
  }
}

function* swallowed(project: Project, judged: Judged): Iterable<Problem> {
  const { source, frontmatter } = judged.visit.document;
  const opening = /^(?:[-*+] )?@/m.test(source) ? unclosedIn(source, frontmatter?.end) : undefined;
  if (!opening) return;
  const block = opening.text.trimStart().startsWith('<!--') ? 'comment' : 'code block';
  for (const { text, start } of linesOf(source, opening.start)) {
    const name = ALONE.exec(text)?.[1];
    const target = name && lostFile(project, judged, name);
    if (!target) continue;
    yield {
      code: 'import-ignored',
      path: judged.file.path,
      line: lineAt(source, start),
      subject: name,
      message: `@${name} does not load: the ${block} that opens on line ${lineAt(source, opening.start)} is never closed.`,
      remedy: `Close the ${block}.`,
      tokens: project.tokens(project.model.context.files.read(target) ?? ''),
    };
  }
}

/** A URL, or a missing file without a folder, that has a line to itself. */
function* alone(project: Project, { visit, file }: Judged): Iterable<Problem> {
  const { files, root } = project.model.context;
  const { mentions, source } = visit.document;
  const candidates = mentions.filter(({ written }) => WEB_PAGE.test(written) || FILE_NAME.test(written));
  const lines = candidates.length > 0 ? linesOf(source) : [];
  // The client searches a list item twice.
  for (const [line, written] of new Map(candidates.map((mention) => [mention.line, mention.written]))) {
    if (ALONE.exec(lines[line - 1]?.text ?? '')?.[1] !== written) continue;
    const isUrl = WEB_PAGE.test(written);
    const path = join(dirname(visit.realPath), written);
    if (!isUrl && (!isInside(path, root) || files.stat(path) || isGitIgnored(files, root, path))) continue;
    if (project.model.skipped().some((skip) => skip.parent === file.path && skip.line === line)) continue;
    yield {
      code: 'import-missing',
      path: file.path,
      line,
      subject: written,
      message: `@${written} does not load: ${isUrl ? 'Claude Code fetches no URL for an import' : `there is no ${project.show(path)}`}.`,
      remedy: isUrl ? 'Keep a copy in the repository, and import that.' : 'Correct the path, or remove the import.',
    };
  }
}

/** `import-ignored` and `import-missing`. */
export function* unseenImports(project: Project): Iterable<Problem> {
  for (const judged of project.instructions()) {
    if (!judged.file.path.endsWith('.md')) continue;
    yield* glued(project, judged);
    yield* swallowed(project, judged);
    if (!project.isTemplate(judged.file.path)) yield* alone(project, judged);
  }
}
