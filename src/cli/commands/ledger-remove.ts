import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { BriefedError, invalidArgument, isBriefedError } from '../../base/errors.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { isSamePath } from '../../base/paths.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { cleanDataFolders } from '../../observe/ledger/clean-data-folder.js';
import { applyErasure, type EraseTarget, planErasure, unprunedSessionsOf } from '../../observe/ledger/erase.js';
import type { IngestFolders } from '../../observe/ledger/ingest.js';
import { type Ledger, ledgerDatabasePath } from '../../observe/ledger/ledger.js';
import { removeMovedCopy, sizeOfMovedCopy } from '../../observe/ledger/moved-copy.js';
import { type AuditBeforePruning, pruneLedger, sessionsToPrune } from '../../observe/ledger/prune.js';
import { listSessions } from '../../observe/ledger/queries.js';
import { sessionById } from '../../observe/reports/find-session.js';
import { projectNames } from '../../observe/reports/project-names.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { enforcedManagedDir } from '../../prove/approval/trust.js';
import { auditBeforeRemoval } from '../../prove/audit/before-removal.js';
import { checkoutsOfSessions, logManifests } from '../../prove/audit/log-manifests.js';
import type { EraseFlags, PruneFlags } from '../declare/ledger.js';
import { nonEmpty, parseUtcTime } from '../input.js';
import { type DatabaseFlag, withUpdatedLedger } from '../open-ledger.js';
import { prepareAudit } from '../prepare-audit.js';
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

interface LastAudits {
  audit: AuditBeforePruning;
  /** How many of the sessions will fail the audit once they are removed, and a sentence that says so. */
  failing: number;
  notice: string[];
}

/** Audits the sessions before they are removed. A removal can be a legal duty, so it goes ahead if that is impossible. */
async function auditFirst(
  ledger: Ledger,
  ids: string[],
  flags: DatabaseFlag,
  places: IngestFolders,
): Promise<LastAudits> {
  const sessions = ids.filter((id) => id !== NO_SESSION);
  const remedy = 'until it is waived with briefed waive --session ID.';
  let audit: AuditBeforePruning = async () => undefined;
  if (ids.length === 0) return { audit, failing: 0, notice: [] };
  try {
    const checkouts = flags.database ? [] : await checkoutsOfSessions(ledger, sessions);
    audit = await auditBeforeRemoval(ledger, (await prepareAudit(ledger, flags, places, checkouts, [])).trust);
  } catch (error) {
    if (!isBriefedError(error) || error.code === 'ledger-unavailable') throw error;
    const notice = `The sessions cannot be audited first, so each will fail the audit ${remedy} ${printable(error.message)}`;
    return { audit, failing: sessions.length, notice: [notice] };
  }
  let failing = 0;
  await withProgress(async (onProgress) => {
    for (const [index, id] of sessions.entries()) {
      const { found } = (await audit(id)) ?? {};
      if (!found || found.violations + found.gaps > 0) failing++;
      onProgress?.({ task: 'Auditing', done: index + 1, total: sessions.length });
    }
  });
  const notice = `${plural(failing, 'session')} did not pass the audit. Once removed, such a session is a failing gap ${remedy}`;
  return { audit, failing, notice: failing > 0 ? [notice] : [] };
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
    const due = await sessionsToPrune(ledger, { before });
    const sessions = due.filter((id) => id !== NO_SESSION).length;
    const { audit, failing, notice: findings } = await auditFirst(ledger, due, flags, places);
    const oldSessions = (count: number): string => `${plural(count, 'session')} that ended before ${before}`;
    if (flags.dryRun && flags.json) return printJson({ schema: 1, before, dryRun: true, sessions, failing });
    const notice = [...findings, ...(await movedCopyNotice(ledger, flags, places.data))];
    if (flags.dryRun) return printLines([`Would prune ${oldSessions(sessions)}.`, ...notice]);
    if (!flags.yes)
      await confirm([`Prune ${oldSessions(sessions)}?`, ...notice, IRREVERSIBLE].join(' '), 'Nothing was pruned');
    const pruned = await withProgress((onProgress) => pruneLedger(ledger, { before, audit }, onProgress));
    await cleanDataFolders(ledger, places);
    if (flags.database) await removeMovedCopy(ledger, places.data);
    if (flags.json) return printJson({ schema: 1, before, ...pruned, failing });
    const summary = `Pruned ${oldSessions(pruned.sessions)}: ${entryCount(pruned.entries)} and ${plural(pruned.texts, 'text')}.`;
    printLines([
      ...[summary, ...findings].flatMap((line) => paragraph(screen, line)),
      ...remainingBytesView(pruned, flags.database, screen),
    ]);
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
    // The audit comes first, because it can add an inventory to a session, and needs the texts that are to be erased.
    const ids = 'personal' in target ? [] : await unprunedSessionsOf(ledger, target);
    const { audit, failing, notice: findings } = await auditFirst(ledger, ids, flags, places);
    const plan = await withProgress((onProgress) => planErasure(ledger, target, onProgress));
    const { entries, shared } = plan;
    const planned = { sessions: plan.sessions.length, entries, texts: plan.texts.size, shared };
    if (flags.dryRun && flags.json) return printJson({ schema: 1, dryRun: true, ...planned, failing });
    const notice = [...findings, ...(await movedCopyNotice(ledger, flags, places.data))];
    if (flags.dryRun) return printLines([...erasedView(planned, true, screen), ...notice]);
    const ofProject = 'projects' in target ? ` of ${printable(target.projects[0] ?? '')}` : '';
    const question = [`Erase ${erasedAmounts(planned)}${ofProject}?`, ...notice, IRREVERSIBLE].join(' ');
    if (!flags.yes) await confirm(question, 'Nothing was erased');
    const result = { ...(await withProgress((onProgress) => applyErasure(ledger, plan, audit, onProgress))), shared };
    await cleanDataFolders(ledger, places);
    if (flags.database) await removeMovedCopy(ledger, places.data);
    if (flags.json) printJson({ schema: 1, ...result, failing });
    else
      printLines([
        ...erasedView(result, false, screen),
        ...findings.flatMap((line) => paragraph(screen, line)),
        ...remainingBytesView(result, flags.database, screen),
      ]);
  });
}
