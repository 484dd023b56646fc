import { join } from 'node:path';
import { structuredPatch } from 'diff';
import { quoteForUser } from '../../base/shell/quote.js';
import { revealAllInvisible, revealHiddenText } from '../../loader/text/hidden.js';
import type { ManifestChange } from '../../prove/approval/changes.js';
import type { LeftOutFile, ManifestDraft } from '../../prove/approval/collect/draft.js';
import { isHashOnly } from '../../prove/approval/definitions/kinds.js';
import { pinnedPluginOf } from '../../prove/approval/definitions/pin-path.js';
import type { Route } from '../../prove/approval/format.js';
import type { Approval } from '../../prove/approval/judge.js';
import type { LockFile } from '../../prove/approval/lock-file.js';
import { limitList, paragraph, type Screen, type Style, sections } from '../terminal/layout.js';
import { indented, PATH, table } from '../terminal/table.js';
import { plural, printable, printableWithTabs } from '../terminal/text.js';

type ReviewedChange = ManifestChange & { texts: { before?: string; after?: string } };

/** With more changed lines than this, a diff is slow to compute and no easier to read than the whole text. */
const MAX_EDITS = 2000;
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
const LEFT_OUT_CAUSES: Record<LeftOutFile['cause'], string> = {
  untracked: 'git does not track it',
  link: 'a link that leaves the repository',
  machine: 'it has a route that only this machine has',
  changed: 'changed since it was approved by name',
};

/** A line is never shortened, and starts with a diff's marker, so that a file cannot imitate briefed's own output. */
function diffLine(screen: Screen, line: string): string {
  return screen.paint(DIFF_STYLES[line.charAt(0)], printableWithTabs(revealAllInvisible(line)));
}

function changedText(screen: Screen, { change, kind, texts: { before, after } }: ReviewedChange): string[] {
  if (change === 'removed' || change === 'rerouted') return [];
  if (after === undefined) return paragraph(screen, 'Its text is not on this machine.', 2, 'yellow');
  if (isHashOnly(kind) && after.includes('\0'))
    return paragraph(screen, 'It is not a text file, so it is not shown. Inspect it before you approve.', 2, 'yellow');
  const lines = after.replace(/\n$/, '').split('\n');
  const wholeFile = (why: string): string[] => [
    ...(change === 'changed' ? paragraph(screen, `${why}, so this is the whole file.`, 2, 'yellow') : []),
    ...lines.map((line) => diffLine(screen, `+${line}`)),
  ];
  if (before === undefined) return wholeFile('The approved text is neither in git nor on this machine');
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS });
  if (!patch) return wholeFile('Too much has changed for a diff');
  return patch.hunks.flatMap((hunk) => {
    const header = `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`;
    return [header, ...hunk.lines].map((line) => diffLine(screen, line));
  });
}

function routeText({ scope, reason, parent, patterns }: Route): string {
  const importer = parent || (reason === 'include' && 'outside the repository');
  const from = importer ? ` from ${importer}` : '';
  return `${scope} ${reason}${from}${patterns ? ` for ${patterns.join(', ')}` : ''}`;
}

function changeHeading(screen: Screen, { path, kind, change, routes }: ManifestChange): string[] {
  const routeLines = (verb: string, list: Route[]): string[] =>
    list.map((route) => diffLine(screen, `  ${verb}: ${routeText(route)}`));
  return [
    screen.paint('bold', printable(revealHiddenText(`${change} ${path} (${kind})`))),
    ...routeLines(change === 'added' ? 'route' : 'new route', routes.added),
    ...routeLines('lost route', change === 'removed' ? [] : routes.removed),
  ];
}

/** Quotes a path for a shell, and keeps it from being read as a flag. */
function pathArgument(path: string): string {
  const plugin = pinnedPluginOf(path);
  if (plugin) return `--pin ${quoteForUser(plugin)}`;
  return quoteForUser(path.startsWith('-') ? `./${path}` : path);
}

function leftOutView(leftOut: LeftOutFile[], screen: Screen): string[] {
  if (leftOut.length === 0) return [];
  const [shown, rest] = limitList(screen, leftOut, 20, ({ cause }) => Number(cause === 'changed'));
  const rows = shown.map(({ path, cause }) => [indented(screen.showPath(path)), LEFT_OUT_CAUSES[cause]]);
  const lines = [
    screen.paint('bold', `Left out: ${plural(leftOut.length, 'file')} that can load`),
    ...table(screen, [PATH, { shrink: 'end' }], rows),
    ...(rest.length > 0 ? [`  … and ${rest.length} more; --verify --json lists them.`] : []),
    'To review and approve them:',
    printable(`  briefed approve ${shown.map(({ path }) => pathArgument(screen.showPath(path))).join(' ')}`),
  ];
  if (leftOut.some(({ cause }) => cause === 'untracked'))
    lines.push('For a new file of the project, run git add first instead.');
  if (leftOut.some(({ path }) => /(?:CLAUDE\.local\.md|settings\.local\.json)$/.test(path)))
    lines.push('Personal files belong in your own manifest:', '  briefed approve --user');
  return lines;
}

function keptView(paths: string[], { context }: LockFile, screen: Screen): string[] {
  if (paths.length === 0) return [];
  const [shown, rest] = limitList(screen, paths, 20, () => 0);
  const names = shown.map((path) => screen.showPath(join(context.root, path)));
  return [
    screen.paint('bold', `Kept: ${plural(paths.length, 'approved file')} that this clone lacks`),
    ...names.map((name) => printable(`  ${name}`)),
    ...(rest.length > 0 ? [`  … and ${rest.length} more; --verify --json lists them.`] : []),
    'If the project no longer uses one:',
    printable(`  briefed approve --drop ${pathArgument(names[0] ?? '')}`),
  ];
}

function damagedManifestNotice({ onDisk, manifest, path }: LockFile, screen: Screen): string[] {
  if (!onDisk || typeof manifest !== 'string') return [];
  return paragraph(screen, `${screen.showPath(path)} will be replaced, since ${manifest}.`, 0, 'yellow');
}

export function reviewView(
  lock: LockFile,
  changes: ReviewedChange[],
  { leftOut, unchecked = [] }: ManifestDraft,
  screen: Screen,
): string[] {
  const tally = (['added', 'changed', 'rerouted', 'removed'] as const).flatMap((kind) => {
    const count = changes.filter(({ change }) => change === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  return sections(
    damagedManifestNotice(lock, screen),
    ...changes.map((change) => [...changeHeading(screen, change), ...changedText(screen, change)]),
    leftOutView(leftOut, screen),
    keptView(unchecked, lock, screen),
    [tally.length > 0 ? `${tally.join(', ')}.` : 'No file has changed.'],
  );
}

function signatureStatus({ standing, signer, fault }: Approval): string {
  if (standing === 'signed') return `It is signed by ${signer}.`;
  return `It ${standing === 'void' ? 'is not valid' : 'only detects changes'}, since ${fault}.`;
}

function signatureAdvice({ standing, fault = '' }: Approval, hasSigned: boolean): string {
  if (standing === 'signed') return '';
  if (standing === 'void') return ' The same files give the same manifest, so one of them must change.';
  if (!hasSigned) return ' To sign it, add --key.';
  return fault.endsWith('is revoked') ? ' Sign with another key.' : ' To trust its key here: briefed trust PUBKEY';
}

export function manifestWrittenView(
  lock: LockFile,
  approval: Approval | undefined,
  hasSigned: boolean,
  screen: Screen,
): string[] {
  if (!approval) return [];
  const lists = `${screen.showPath(lock.path)} lists ${plural(approval.files.length, 'file')}.`;
  return paragraph(screen, `${lists} ${signatureStatus(approval)}${signatureAdvice(approval, hasSigned)}`);
}

interface ManifestVerification {
  isCurrent: boolean;
  ok: boolean;
  approval?: Approval;
  changes: ManifestChange[];
  leftOut: LeftOutFile[];
  unchecked: string[];
}

export function manifestVerifiedView(
  lock: LockFile,
  { isCurrent, ok, approval, changes, leftOut, unchecked }: ManifestVerification,
  screen: Screen,
): string[] {
  const name = screen.showPath(lock.path);
  const state = approval
    ? `${name} is ${isCurrent ? 'up to' : 'out of'} date. ${signatureStatus(approval)}`
    : `${name} does not exist.`;
  return sections(
    changes.flatMap((change) => changeHeading(screen, change)),
    leftOutView(leftOut, screen),
    unchecked.flatMap((path) => paragraph(screen, `Not checked, since it is not here: ${path}`, 0, 'yellow')),
    [
      ...paragraph(screen, state, 0, ok ? undefined : 'red'),
      ...(isCurrent ? [] : [`Run: briefed approve${lock.scope === 'project' ? '' : ` --${lock.scope}`}`]),
    ],
  );
}
