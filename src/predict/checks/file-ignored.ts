import { basename, dirname, join, resolve } from 'node:path';
import { adviceForSkip } from '../../loader/skip-advice.js';
import type { SkipCause, SkippedFile } from '../../loader/types.js';
import { loadsOnDemand, mayBeDocsPage } from '../analysis/load-intent.js';
import { isInRulesFolder } from '../analysis/rule-intent.js';
import { isLikelySymlinkAsText } from '../analysis/symlinks-as-text.js';
import type { Fix, Problem } from '../finding.js';
import type { CheckedFile, Project } from '../project.js';

/** The causes that nobody intends. An exclude, a blank file or a flag is a choice, and is not reported. */
const ACCIDENTAL_CAUSES = new Set<SkipCause>([
  'wrong-name',
  'wrong-place',
  'broken-link',
  'not-a-file',
  'unreadable',
  'too-large',
  'external-link',
  'denied',
  'extension',
]);

const LOADS_ONLY_HERE = 'It loads here, where letter case is ignored, but not on a system such as Linux.';

/** Lists the folder, because a disk that ignores letter case would also find the file under another spelling. */
function existsWithExactName({ files }: Project, path: string): boolean {
  return files.list(dirname(path)).some(({ name }) => name === basename(path));
}

/** Whether a misnamed file is a copy for another tool, a template's file or a README. */
function isMisnamedOnPurpose(project: Project, path: string, correctPath: string): boolean {
  const { files } = project;
  if (project.isTemplate(path) || /^readme\./i.test(basename(path))) return true;
  if (!existsWithExactName(project, correctPath)) return false;
  if (path.endsWith('.mdc') || files.realPath(correctPath) === files.realPath(path)) return true;
  return files.isFile(path) && files.read(correctPath) === files.read(path);
}

function renameFix(project: Project, { path, instead }: SkippedFile): Fix | undefined {
  if (path.toLowerCase() !== instead?.toLowerCase() || existsWithExactName(project, instead)) return undefined;
  if (!project.files.isFile(path) || project.files.isLink(path) || isLikelySymlinkAsText(project, path))
    return undefined;
  return isInRulesFolder(path) || !mayBeDocsPage(project, path) ? { change: { path, renameTo: instead } } : undefined;
}

function* skippedFiles(project: Project): Iterable<Problem> {
  // A project's files are shared with other systems, where a name in the wrong case does not load.
  const miscased = project.loader.scan().miscased.filter(({ scope }) => scope === 'Project');
  for (const skip of [...project.loader.skipped(), ...miscased]) {
    const { path, cause, parent, scope, instead } = skip;
    if (parent || scope === 'Managed' || !ACCIDENTAL_CAUSES.has(cause)) continue;
    if (project.isInDependency(dirname(path)) || (instead && isMisnamedOnPurpose(project, path, instead))) continue;
    const { explanation, remedy } = adviceForSkip(skip, project.show);
    yield {
      code: 'file-ignored',
      facts: { cause },
      path,
      subject: cause,
      message: miscased.includes(skip) ? LOADS_ONLY_HERE : `It does not load. ${explanation}`,
      remedy,
      tokens: cause === 'too-large' ? 0 : project.tokensInFile(path),
      fix: renameFix(project, skip),
    };
  }
}

/** Finds files that load, but not as the text that was meant: UTF-16, or just the name of another file. */
function* garbledFiles(project: Project): Iterable<Problem> {
  const { loader } = project;
  for (const { node, file } of project.instructions()) {
    const { source } = node.document;
    const { path } = file;
    if (source.startsWith('\uFFFD\uFFFD') ? source.includes('\0') : /^(?:[ -~]\0){4}/.test(source)) {
      yield {
        code: 'file-ignored',
        facts: { cause: 'utf-16' },
        path,
        subject: 'utf-16',
        message: 'It is saved as UTF-16, so the model gets it garbled, and its frontmatter and imports do not work.',
        remedy: 'Save it as UTF-8.',
        tokens: file.tokens,
      };
    }
    if (!/^[^\s@]{1,200}\.md$/.test(source.trim())) continue;
    const target = resolve(dirname(path), source.trim());
    if (target === path || !project.read(target) || loader.launch.nodes.some((each) => each.path === target)) continue;
    // `agentsMdHidden` and `symlinksAsText` report these two cases.
    const isHidden = loader.skipped().some((skip) => skip.cause === 'hidden' && skip.path === target);
    if (isHidden || isLikelySymlinkAsText(project, node.realPath)) continue;
    const fix = { change: { path, text: `${source.replace(/\S/, '@$&').trimEnd()}\n` }, expect: { path: target } };
    yield {
      code: 'file-ignored',
      facts: { cause: 'link-as-text', target },
      path,
      subject: 'link',
      message: `The model gets only the words "${source.trim()}": it looks like a link that was checked out as text.`,
      remedy: `Import ${project.show(target)} with @, which works on every system.`,
      tokens: project.tokensInFile(target),
      fix: file.kind === 'rule' || loadsOnDemand(project, target) ? undefined : fix,
    };
  }
}

/** Finds `.Claude`, which works only where letter case is ignored, and a `rules.md` that nothing imports or names. */
function* misnamedFolders(project: Project): Iterable<Problem> {
  const { files, cwd, settings } = project.context;
  for (const { name, kind } of files.list(cwd)) {
    if (kind !== 'directory' || name === '.claude' || name.toLowerCase() !== '.claude') continue;
    yield {
      code: 'file-ignored',
      facts: { cause: 'wrong-name' },
      path: join(cwd, name),
      message: 'On a case-sensitive system such as Linux, nothing in this folder loads.',
      remedy: 'Rename it to .claude.',
    };
  }
  const path = join(cwd, '.claude', 'rules.md');
  const usesFile = ({ node }: CheckedFile): boolean =>
    node.realPath === files.realPath(path) || node.document.source.includes('rules.md');
  if (!files.isFile(path) || project.instructions().some(usesFile)) return;
  if (settings.some(({ text }) => text.includes('rules.md'))) return;
  yield {
    code: 'file-ignored',
    facts: { cause: 'wrong-place' },
    path,
    message: 'It does not load. Claude Code looks for a folder named rules.',
    remedy: 'Move it into .claude/rules/.',
    tokens: project.tokensInFile(path),
  };
}

export function fileIgnored(project: Project): Problem[] {
  return [...skippedFiles(project), ...misnamedFolders(project), ...garbledFiles(project)];
}
