import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { isSamePath } from '../../base/paths.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { cleanDataFolders } from '../../observe/ledger/clean-data-folder.js';
import { applyErasure, type EraseTarget, planErasure } from '../../observe/ledger/erase.js';
import { type Ledger, ledgerDatabasePath } from '../../observe/ledger/ledger.js';
import { removeMovedCopy, sizeOfMovedCopy } from '../../observe/ledger/moved-copy.js';
import { pruneLedger, sessionsToPrune } from '../../observe/ledger/prune.js';
import { listSessions } from '../../observe/ledger/queries.js';
import { sessionById } from '../../observe/reports/find-session.js';
import { projectNames } from '../../observe/reports/project-names.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { enforcedManagedDir } from '../../prove/approval/trust.js';
import { logManifests } from '../../prove/audit/log-manifests.js';
import type { EraseFlags, PruneFlags } from '../declare/ledger.js';
import { nonEmpty, parseUtcTime } from '../input.js';
import { type DatabaseFlag, withUpdatedLedger } from '../open-ledger.js';
import { confirm } from '../terminal/confirm.js';
import { paragraph } from '../terminal/layout.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { plural, printable } from '../terminal/text.js';
import { entryCount, erasedAmounts, erasedView, remainingBytesView } from '../views/ledger.js';

const IRREVERSIBLE = 'This cannot be undone.';

/** Warns that a removal also deletes the ledger.db that a move to PostgreSQL left behind. */
async function movedCopyNotice(ledger: Ledger, { database }: DatabaseFlag, data: string): Promise<string[]> {
  if (!database || (await sizeOfMovedCopy(ledger, data)) === undefined) return [];
  return [`This also deletes ${printable(ledgerDatabasePath(data))}, the copy from before the move to PostgreSQL.`];
}

export function runPrune(flags: PruneFlags): Promise<void> {
  const before = parseUtcTime(flags.before, '--before');
  if (Date.parse(before) > Date.now())
    throw new BriefedError(
      'refused',
      `${before} is in the future, so every session would be pruned. Give a past date.`,
    );
  return withUpdatedLedger({ ...flags, recorded: true }, async (ledger, { notes, ...places }) => {
    const screen = screenFor({ root: process.cwd(), home: places.home });
    printAllNotes(notes, screen);
    const sessions = (await sessionsToPrune(ledger, { before })).filter((id) => id !== NO_SESSION).length;
    const oldSessions = (count: number): string => `${plural(count, 'session')} that ended before ${before}`;
    if (flags.dryRun && flags.json) return printJson({ schema: 1, before, dryRun: true, sessions });
    const notice = await movedCopyNotice(ledger, flags, places.data);
    if (flags.dryRun) return printLines([`Would prune ${oldSessions(sessions)}.`, ...notice]);
    if (!flags.yes)
      await confirm([`Prune ${oldSessions(sessions)}?`, ...notice, IRREVERSIBLE].join(' '), 'Nothing was pruned');
    const pruned = await withProgress((onProgress) => pruneLedger(ledger, { before }, onProgress));
    await cleanDataFolders(ledger, places);
    if (flags.database) await removeMovedCopy(ledger, places.data);
    if (flags.json) return printJson({ schema: 1, before, ...pruned });
    const summary = `Pruned ${oldSessions(pruned.sessions)}: ${entryCount(pruned.entries)} and ${plural(pruned.texts, 'text')}.`;
    printLines([...paragraph(screen, summary), ...remainingBytesView(pruned, flags.database, screen)]);
  });
}

/** A deleted folder selects only the project that was recorded in it, never the repository around it. */
async function recordedProjectNames(ledger: Ledger, written: string): Promise<string[]> {
  const folder = localDisk.realPath(resolve(written));
  if (existsSync(folder)) return projectNames(ledger, identifyProject(folder));
  const rows = (await listSessions(ledger)).filter(
    ({ project, root }) => project === written || isSamePath(folder, root ?? undefined),
  );
  const names = new Set(rows.flatMap(({ project }) => project ?? []));
  if (names.size === 1) return [...names];
  if (names.size > 1) throw invalidArgument(`Several projects were in ${folder}. Name one: ${[...names].join(', ')}.`);
  throw new BriefedError(
    'not-found',
    `"${written}" is neither a folder nor a recorded project. \`briefed report --all\` lists them.`,
  );
}

async function eraseTarget(ledger: Ledger, { session, machine, project }: EraseFlags): Promise<EraseTarget> {
  if (session) return { session: (await sessionById(ledger, session)).id };
  if (project) return { projects: await recordedProjectNames(ledger, project) };
  if (!machine) return { personal: { realPath: localDisk.realPath } };
  if (await ledger.store.db.selectFrom('tokens').select('id').where('name', '=', machine).executeTakeFirst())
    return { machine };
  throw new BriefedError(
    'not-found',
    `No token is named "${machine}". Run this on the collector, where \`briefed token list\` shows the names.`,
  );
}

export function runErase(written: EraseFlags): Promise<void> {
  const session = nonEmpty('--session', written.session);
  const machine = nonEmpty('--machine', written.machine);
  const project = nonEmpty('--project', written.project);
  if ([session, machine, project, written.personal].filter(Boolean).length !== 1)
    throw invalidArgument('Give exactly one of --session, --machine, --project and --personal.');
  const flags = { ...written, session, machine, project };
  const folder = project && localDisk.realPath(resolve(project));

  // The spool and the transcripts are ingested first. Otherwise a later command would store the erased text again.
  return withUpdatedLedger({ ...flags, folder, recorded: flags.personal }, async (ledger, { notes, ...places }) => {
    const screen = screenFor({ root: process.cwd(), home: places.home });
    printAllNotes(notes, screen);
    const target = await eraseTarget(ledger, flags);
    if (!flags.database && (project || flags.personal)) {
      const files = new HostFiles(diskHost);
      const { managedDir } = enforcedManagedDir(files);
      await logManifests(ledger, files, [identifyProject(folder ?? process.cwd())], { ...places, managedDir });
    }
    const plan = await withProgress((onProgress) => planErasure(ledger, target, onProgress));
    const { entries, shared } = plan;
    const planned = { sessions: plan.sessions.length, entries, texts: plan.texts.size, shared };
    if (flags.dryRun && flags.json) return printJson({ schema: 1, dryRun: true, ...planned });
    const notice = await movedCopyNotice(ledger, flags, places.data);
    if (flags.dryRun) return printLines([...erasedView(planned, true, screen), ...notice]);
    const ofProject = 'projects' in target ? ` of ${printable(target.projects[0] ?? '')}` : '';
    const question = [`Erase ${erasedAmounts(planned)}${ofProject}?`, ...notice, IRREVERSIBLE].join(' ');
    if (!flags.yes) await confirm(question, 'Nothing was erased');
    const result = { ...(await withProgress((onProgress) => applyErasure(ledger, plan, onProgress))), shared };
    await cleanDataFolders(ledger, places);
    if (flags.database) await removeMovedCopy(ledger, places.data);
    if (flags.json) printJson({ schema: 1, ...result });
    else printLines([...erasedView(result, false, screen), ...remainingBytesView(result, flags.database, screen)]);
  });
}
