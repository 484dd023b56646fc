import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { orUndefined } from '../../base/or-undefined.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { projectNames } from '../../observe/reports/project-names.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { holdsCredentials } from '../../observe/sessions/privacy/credentials.js';
import { sha256Of } from '../../observe/sessions/texts.js';
import { enforcedManagedDir, type Trust } from '../../prove/approval/trust.js';
import { LedgerAuditor } from '../../prove/audit/ledger.js';
import type { LoggedWaiver } from '../../prove/waiver/log.js';
import {
  needsWaiver,
  signWaivers,
  type WaivableFinding,
  type WaiverTerms,
  withWholeTexts,
} from '../../prove/waiver/propose.js';
import { findWaivable, WAIVABLE_GAPS, type WaiverSubject } from '../../prove/waiver/select.js';
import { MAX_REASON_LENGTH } from '../../prove/waiver/statement.js';
import { queueWaivers } from '../../server/sync/waivers.js';
import { withScopedLedger } from '../audit-scope.js';
import type { WaiveFlags } from '../declare/prove.js';
import { nonEmpty, parseUtcTime } from '../input.js';
import { prepareSelection } from '../prepare-audit.js';
import { confirm } from '../terminal/confirm.js';
import { paragraph } from '../terminal/layout.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { findingCounts, type ListedWaiver, proposalView, splitFindings, waiverListView } from '../views/waive.js';

function readSubject(written: string | undefined, flags: WaiveFlags): Omit<WaiverSubject, 'checkout' | 'home'> {
  const path = nonEmpty('The path', written);
  const gap = nonEmpty('--gap', flags.gap)?.toLowerCase();
  const sha256 = nonEmpty('--sha256', flags.sha256)?.toLowerCase();
  const kinds = Object.keys(WAIVABLE_GAPS);
  if (gap !== undefined && !kinds.includes(gap)) throw invalidArgument(`--gap takes one of: ${kinds.join(', ')}.`);
  if (sha256 !== undefined && (path === undefined || !/^[0-9a-f]{8,64}$/.test(sha256)))
    throw invalidArgument("--sha256 needs a path, and takes at least 8 hex digits of the text's hash.");
  if (path === undefined && gap === undefined && flags.session === undefined)
    throw invalidArgument(
      "Say what to waive: a file's path for its violations, or --session ID or --gap KIND for gaps. --list shows the waivers.",
    );
  return { path, gap, sha256 };
}

function readTerms(flags: WaiveFlags): WaiverTerms {
  const reason = nonEmpty('--reason', flags.reason)?.replace(/\s+/g, ' ') ?? '';
  if (!reason && !flags.dryRun) throw invalidArgument('--reason is missing. Say why the findings are accepted.');
  if (reason.length > MAX_REASON_LENGTH)
    throw invalidArgument(`--reason may have at most ${MAX_REASON_LENGTH} characters.`);
  if (holdsCredentials(reason))
    throw invalidArgument('--reason seems to hold a credential, and a waiver stays in the log for ever. Leave it out.');
  const until = flags.until === undefined ? undefined : parseUtcTime(flags.until, '--until');
  if (until !== undefined && Date.parse(until) <= Date.now())
    throw invalidArgument(`--until is ${until}, which has passed. Give the time at which the waiver is to end.`);
  return { reason, until };
}

function readKeyPath({ key }: WaiveFlags): string {
  if (key === undefined) throw invalidArgument('--key is missing. Give the SSH key of a trusted signer.');
  // Any error counts: the text of a key is too long for a file's name.
  if (orUndefined(() => statSync(key).isDirectory()) === false) return resolve(key);
  throw invalidArgument("--key does not name a file. Give the key's path, not its text.");
}

function describeWaiver(logged: LoggedWaiver, auditor: LedgerAuditor): ListedWaiver {
  const { waiver: _, ...statement } = logged.statement;
  const { waivers } = auditor.log;
  const { state } = waivers.statusOf(logged, auditor);
  return { sha256: logged.sha256, state, ...waivers.checkSignature(logged, auditor.trust), ...statement };
}

function runList(flags: WaiveFlags): Promise<void> {
  return withScopedLedger(flags, async (ledger, found, scope) => {
    const { query, trust, notes } = await prepareSelection(ledger, flags, found, scope);
    const auditor = await LedgerAuditor.open(ledger, trust);
    const selected = flags.session || flags.machine || flags.since ? new Set(await auditor.select(query)) : undefined;
    const isSelected = ({ statement: { project }, sessions }: LoggedWaiver): boolean => {
      if (selected) return sessions.some((id) => selected.has(id));
      return project === undefined || (query.projects?.includes(project) ?? true);
    };
    const waivers = auditor.log.waivers.all.filter(isSelected).map((each) => describeWaiver(each, auditor));
    if (flags.json) printJson({ schema: 1, waivers });
    else printLines(waiverListView(waivers, screenFor()));
    printAllNotes(notes, screenFor());
  });
}

function nothingToWaive(
  { path, gap, sha256 }: Omit<WaiverSubject, 'checkout' | 'home'>,
  found: WaivableFinding[],
): BriefedError {
  if (found.length > 0)
    return new BriefedError(
      'not-found',
      `Nothing is left to waive: a waiver already accepts the ${findingCounts(found)}.`,
    );
  const kind = path !== undefined && gap === undefined ? 'violation' : `failing ${gap ? `${gap} ` : ''}gap`;
  const subject = `${path === undefined ? '' : ` for ${path}`}${sha256 ? ' with that hash' : ''}`;
  return new BriefedError(
    'not-found',
    `No ${kind} is on record${subject} in the selected sessions, and a waiver authorises no later load. \`briefed audit\` lists the findings. --project, --machine and --all select other sessions.`,
  );
}

async function logWaivers(ledger: Ledger, items: ObservationItem[], trust: Trust): Promise<ListedWaiver[]> {
  await ledger.append(items, { via: 'waive' });
  await ledger.refresh();
  const auditor = await LedgerAuditor.open(ledger, trust);
  const hashes = new Set(
    items.map(({ observation }) => observation.kind === 'waiver' && sha256Of(observation.statement)),
  );
  return auditor.log.waivers.all
    .filter(({ sha256 }) => hashes.has(sha256))
    .map((each) => describeWaiver(each, auditor));
}

export function run(path: string | undefined, written: WaiveFlags): Promise<void> {
  // Here `--until` is the waiver's expiry, and selects no sessions.
  const flags = { ...written, until: undefined, session: nonEmpty('--session', written.session) };
  if (flags.list && path !== undefined) throw invalidArgument('--list takes no path.');
  if (flags.list) return runList(flags);
  const wanted = readSubject(path, flags);
  const terms = readTerms(written);
  const key = flags.dryRun ? undefined : readKeyPath(flags);
  if (flags.json && key && !flags.yes)
    throw invalidArgument('--json needs --yes or --dry-run, because it asks no question.');

  return withScopedLedger(flags, async (ledger, places, scope) => {
    const { query, trust, notes } = await prepareSelection(ledger, flags, places, scope);
    const here = identifyProject(process.cwd());
    const checkout = { root: here.root, projects: await projectNames(ledger, here) };
    const screen = screenFor({ root: here.root, home: places.home });
    printAllNotes(notes, screen);
    const subject = { ...wanted, checkout, home: places.home };
    const auditor = await LedgerAuditor.open(ledger, trust);
    const found = await withProgress((onProgress) => findWaivable(auditor, query, subject, onProgress));
    const findings = found.filter((each) => needsWaiver(each, terms));
    if (findings.length === 0) throw nothingToWaive(wanted, found);
    const counts = findingCounts(findings);
    const period = terms.until ? `until ${terms.until.slice(0, 16)}Z` : 'with no expiry';
    if (!flags.json) printLines([...proposalView(await withWholeTexts(ledger, findings), screen), '']);
    if (!key && flags.json) return printJson({ schema: 1, dryRun: true, ...splitFindings(findings) });
    if (!key) return printLines([`Would waive ${counts}.`]);

    if (!flags.yes) await confirm(`Waive ${counts}, ${period}? A waiver cannot be withdrawn.`, 'Nothing was waived');
    const items = signWaivers(findings, terms, key, auditor.trust);
    const { managedDir } = enforcedManagedDir(new HostFiles(diskHost));
    const collector = flags.database ? undefined : await queueWaivers(ledger, items, { ...places, managedDir });
    const waivers = await logWaivers(ledger, items, trust);
    if (flags.json) return printJson({ schema: 1, waivers, ...splitFindings(findings), collector });
    const lines = [
      `Waived ${counts}, ${period}. Signed by ${waivers[0]?.signer}.`,
      'The waiver covers no later load. To let a text load, approve it with briefed approve.',
      ...(collector ? [`The next sync sends it to ${collector}. To send it now, run briefed sync.`] : []),
    ];
    printLines(lines.flatMap((line) => paragraph(screen, line)));
  });
}
