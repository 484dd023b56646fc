import { dirname, relative } from 'node:path';
import {
  type ClientCapabilities,
  type CodeAction,
  CodeActionKind,
  CreateFile,
  DeleteFile,
  type Range,
  RenameFile,
  TextDocumentEdit,
  type WorkspaceEdit,
} from 'vscode-languageserver';
import { getOrCreate } from '../base/collections.js';
import { isSamePath, withSlashes } from '../base/paths.js';
import { printable } from '../loader/text/hidden.js';
import { splitKeepingEnds } from '../predict/analysis/lines.js';
import { memoize } from '../predict/analysis/memoize.js';
import type { FileChange } from '../predict/edits/write.js';
import { planFix } from '../predict/fix.js';
import type { Project } from '../predict/project.js';
import { type FindingWithFix, runChecks } from '../predict/run-checks.js';
import { isShown, partInQuestion, toDiagnostic } from './diagnostics.js';
import { planIgnoreComment } from './ignore-comment.js';
import type { Settings } from './settings.js';
import { documentOf, type ProjectFile } from './text.js';
import { editsTo } from './text-edits.js';

/** Each action is verified by a run of the checks, so a large selection gets actions for its first findings only. */
const MAX_FINDINGS = 5;

interface VerifiedChange {
  title: string;
  changes: FileChange[];
  isPreferred: boolean;
}

type DocumentChange = NonNullable<WorkspaceEdit['documentChanges']>[number];

function verifiedFix(project: Project, { finding, fix }: FindingWithFix): VerifiedChange[] {
  if (!fix) return [];
  const plan = planFix(project, runChecks(project), { finding, fix });
  if (typeof plan === 'string') return [];
  const title = 'renameTo' in fix.change ? `Rename to ${project.show(fix.change.renameTo)}` : `Fix ${finding.code}`;
  return [{ title: printable(title), changes: plan.changes, isPreferred: true }];
}

/** `--fix` leaves a missing import alone when the author's intent is uncertain. In an editor, the author can decide. */
function verifiedSuggestion(project: Project, { finding, fix }: FindingWithFix): VerifiedChange[] {
  const intended = finding.code === 'import-missing' && !fix && finding.facts.intended;
  if (!intended) return [];
  const { path, line, remedy } = finding;
  const suggested = `@${withSlashes(relative(dirname(path), intended)).replaceAll(' ', '\\ ')}`;
  const lines = splitKeepingEnds(project.read(path));
  const current = lines[line - 1] ?? '';
  const written = partInQuestion(finding, current);
  if (!written || !remedy.includes(suggested)) return [];
  const text = lines
    .with(
      line - 1,
      current.replace(written, () => suggested),
    )
    .join('');
  const plan = planFix(project, runChecks(project), {
    finding,
    fix: { change: { path, text }, expect: { path: intended } },
  });
  if (typeof plan === 'string') return [];
  return [{ title: printable(`Change to ${suggested}`), changes: plan.changes, isPreferred: false }];
}

function verifiedIgnore(project: Project, found: FindingWithFix[], { finding }: FindingWithFix): VerifiedChange[] {
  const ignore = planIgnoreComment(project, found, finding);
  if (!ignore) return [];
  const title = `Ignore ${finding.code} ${ignore.coversFile ? 'in this file' : 'here'}`;
  return [{ title, changes: ignore.plan.changes, isPreferred: false }];
}

/** Clients ask again whenever the cursor moves. */
const verifiedByFinding = memoize((_: FindingWithFix[]) => new Map<FindingWithFix, VerifiedChange[]>());

function verifiedChanges(project: Project, found: FindingWithFix[], chosen: FindingWithFix): VerifiedChange[] {
  return getOrCreate(verifiedByFinding(found), chosen, () => [
    ...verifiedFix(project, chosen),
    ...verifiedSuggestion(project, chosen),
    ...verifiedIgnore(project, found, chosen),
  ]);
}

function documentChanges({ workspace, project }: ProjectFile, changes: FileChange[]): DocumentChange[] {
  return changes.flatMap(({ path, before, after, renamedFrom }): DocumentChange[] => {
    const uri = workspace.uriOf(path);
    if (after === undefined) return changes.some((each) => each.renamedFrom === path) ? [] : [DeleteFile.create(uri)];
    const source = renamedFrom ?? path;
    const document = documentOf(workspace, project, source);
    const version = workspace.buffersOf(source).length > 0 ? document.version : null;
    const edits = editsTo(document, after);
    const edit = edits.length > 0 ? [TextDocumentEdit.create({ uri: document.uri, version }, edits)] : [];
    if (renamedFrom) return [...edit, RenameFile.create(document.uri, uri)];
    return before === undefined ? [CreateFile.create(uri), ...edit] : edit;
  });
}

/** Undefined when the client cannot make one of the changes. */
function workspaceEdit(changes: DocumentChange[], { workspace }: ClientCapabilities): WorkspaceEdit | undefined {
  const { documentChanges: hasVersions, resourceOperations = [] } = workspace?.workspaceEdit ?? {};
  if (changes.some((change) => 'kind' in change && !resourceOperations.includes(change.kind))) return undefined;
  const edits = changes.filter(TextDocumentEdit.is);
  if (hasVersions || edits.length < changes.length) return { documentChanges: changes };
  const plainEdits = edits.map((each) => [each.textDocument.uri, each.edits.filter((edit) => 'newText' in edit)]);
  return { changes: Object.fromEntries(plainEdits) };
}

/** The fixes and ignore comments for the findings on the lines of `range`. */
export function codeActions(
  file: ProjectFile,
  found: FindingWithFix[],
  range: Range,
  client: { capabilities: ClientCapabilities; settings: Settings },
): CodeAction[] {
  const { project, path, document } = file;
  const chosen = found.filter(({ finding }) => {
    const isInRange = finding.line > range.start.line && finding.line <= range.end.line + 1;
    return isInRange && isShown(finding, client.settings) && isSamePath(project.realPath(finding.path), path);
  });
  const actions = chosen.slice(0, MAX_FINDINGS).flatMap((each) =>
    verifiedChanges(project, found, each).flatMap(({ title, changes, isPreferred }): CodeAction[] => {
      const edit = workspaceEdit(documentChanges(file, changes), client.capabilities);
      const diagnostics = [toDiagnostic(each.finding, document)];
      return edit ? [{ title, kind: CodeActionKind.QuickFix, diagnostics, isPreferred, edit }] : [];
    }),
  );
  return actions.sort((a, b) => Number(b.isPreferred) - Number(a.isPreferred));
}
