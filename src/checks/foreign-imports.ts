import { dirname, join } from 'node:path';
import { spellingOf } from '../loader/near-miss.js';
import { isInside } from '../loader/paths.js';
import { lineAt } from '../loader/text/lines.js';
import type { Problem } from './finding.js';
import { onlyProse } from './markdown-lines.js';
import type { Project } from './project.js';

/** `@import a.md`, `@ a.md`, `@{a.md}`, `@$CLAUDE_PROJECT_DIR/a.md` and `-@a.md`, each alone on a line or in an item. */
const FOREIGN =
  /^\uFEFF?[ \t]{0,3}(?:[-*+] )?(@(?:import|include|file)?:?[ \t]+["']?|@(?:import|include)\(["']?|@[{[]{1,2}|@\$\{?\w+\}?\/|-@)([\w./-]+\.md)["']?[)}\]]{0,2};?[ \t]*$/gim;

/** `import-ignored`, for the notations of other languages. Only a file that exists and does not load counts. */
export function* foreignImports(project: Project): Iterable<Problem> {
  const { files, root } = project.model.context;
  const loading = new Set(project.instructions().map(({ visit }) => visit.realPath));
  for (const { visit, file } of project.instructions()) {
    const { source, firstLine } = visit.document;
    if (!file.path.endsWith('.md') || source.search(FOREIGN) < 0) continue;
    const folder = dirname(visit.realPath);
    for (const { 0: whole, 1: opener = '', 2: name = '', index } of onlyProse(source).matchAll(FOREIGN)) {
      const target = join(opener.includes('$') ? root : folder, name);
      const line = lineAt(source, index);
      if (line < firstLine || !isInside(target, root) || !files.isFile(target)) continue;
      const isKnown = project.model.skipped().some((skip) => skip.parent === file.path && skip.line === line);
      if (isKnown || loading.has(files.realPath(target) ?? target)) continue;
      const written = whole.slice(whole.indexOf(opener)).trimEnd();
      yield {
        code: 'import-ignored',
        path: file.path,
        line,
        subject: written,
        message: `${written} does not load. The file exists, but an import is white space, an @ and the bare path.`,
        remedy: `Write ${opener === '-@' ? '- ' : ''}@${spellingOf(target, folder)}.`,
        tokens: project.tokens(files.read(target) ?? ''),
      };
    }
  }
}
