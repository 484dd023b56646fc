import { join, resolve, sep } from 'node:path';
import { BriefedError } from '../../base/errors.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { logProjectNames, projectHistories } from '../../observe/reports/project-names.js';
import { missedSessionGaps } from '../../prove/audit/gaps.js';
import { withLastCommits } from '../../prove/audit/last-commits.js';
import { auditLedger } from '../../prove/audit/ledger.js';
import { exportBundle } from '../../prove/evidence/export.js';
import { selectSessionsToExport } from '../../prove/evidence/select-sessions.js';
import { withScopedLedger } from '../audit-scope.js';
import type { ExportFlags } from '../declare/ledger.js';
import type { AuditFlags } from '../declare/prove.js';
import { auditAsMarkdown } from '../formats/audit.js';
import { nonEmpty } from '../input.js';
import { prepareAudit, prepareSelection } from '../prepare-audit.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { auditView } from '../views/audit.js';
import { bundleSummary, exportedView } from '../views/ledger-bundle.js';

export function runAudit(flags: AuditFlags): Promise<void> {
  return withScopedLedger(flags, async (ledger, places, scope) => {
    const { query, trust, judgedBy, checkouts, notes } = await prepareSelection(ledger, flags, places, scope);
    const judged = await withProgress((onProgress) => auditLedger(ledger, query, trust, onProgress));
    const selection = (flags.project ?? flags.machine ?? flags.until) ? scope.selection : undefined;
    const audit = withLastCommits({ ...judged, judgedBy, selection }, new HostFiles(diskHost));

    const root = query.projects || query.sessions ? checkouts[0]?.root : undefined;
    const screen = screenFor({ root, home: places.home }, flags.verbose);
    if (flags.json || flags.format === 'json') printJson(audit);
    else printLines((flags.format === 'markdown' ? auditAsMarkdown : auditView)(audit, screen));
    printAllNotes(notes, screen);
    if (!audit.passed) process.exitCode = 1;
  });
}

/** `briefed ledger export`, which writes an audit and the entries that it rests on to an evidence bundle. */
export function runExport(out: string | undefined, flags: ExportFlags): Promise<void> {
  const { personal = false } = flags;
  if (personal && flags.database)
    throw new BriefedError('refused', "--personal works only on a machine's own ledger, not on one in PostgreSQL.");
  const exportedAt = new Date().toISOString();
  const stamp = exportedAt.slice(0, 19).replace('T', '-').replaceAll(':', '');
  const path = resolve(nonEmpty("The folder's name", out) ?? `briefed-evidence-${stamp}`);
  const session = nonEmpty('--session', flags.session);
  const commit = nonEmpty('--commit', flags.commit);
  return withScopedLedger(flags, async (ledger, { notes: unread, ...places }, { filter, selection, folders }) => {
    const chosen = await selectSessionsToExport(ledger, { session, commit, ...filter });
    const roots = new Set(
      folders?.map((folder) => identifyProject(folder).root) ?? chosen.sessions.flatMap(({ root }) => root ?? []),
    );
    const checkouts = [...roots].map(identifyProject);
    const startFolders = [...(flags.project ? [] : [process.cwd()]), ...roots];
    const { trust, unrecorded, notes } = await prepareAudit(ledger, flags, places, checkouts, startFolders);

    const histories = await projectHistories(ledger, [...checkouts, identifyProject(process.cwd())]);
    if (!flags.database) await logProjectNames(ledger, histories);
    const gaps = await missedSessionGaps(ledger, {
      ...filter,
      sessions: session || commit ? chosen.sessions.map(({ id }) => id) : undefined,
      histories: histories.slice(0, checkouts.length),
      unread,
      unrecorded,
    });
    const hideHome = (text: string): string => (personal ? text : text.replaceAll(join(places.home, sep), `~${sep}`));
    const about = {
      version: BRIEFED_VERSION,
      build: BRIEFED_BUILD,
      exportedAt,
      selection: { ...selection, session: session && chosen.sessions[0]?.id, commit },
      personal,
      unread: gaps.map((gap) => ({
        kind: gap.kind,
        at: gap.at,
        path: gap.path && hideHome(gap.path),
        message: hideHome(gap.message),
      })),
    };
    const result = await withProgress((onProgress) =>
      exportBundle(ledger, { path, chosen, about, trust, summarise: bundleSummary }, onProgress),
    );
    if (flags.json) printJson({ schema: 1, ...result, selection: about.selection });
    else printLines(exportedView(result, about.selection, screenFor()));
    printAllNotes(notes, screenFor());
  });
}
