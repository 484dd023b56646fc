import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isEnrolmentToken } from '../base/access-token.js';
import {
  type CollectorConfig,
  collectorConfigPath,
  collectorUrlError,
  findCollectorConfig,
  readCollectorConfig,
} from '../base/config/collector.js';
import { MACHINE_CONFIG_NAME } from '../base/config/machine-config.js';
import { replaceFile } from '../base/disk.js';
import { BriefedError, causeOf, invalidArgument } from '../base/errors.js';
import { assertWritable, makePublicFolder } from '../install/managed.js';
import { type DoctorProblem, doctorError, doctorWarning } from '../install/problems.js';
import { withWriteError } from '../install/settings-file.js';
import type { LoaderNote } from '../loader/types.js';
import { managedTrustDir } from '../prove/approval/trust.js';
import { collectsPersonalText } from '../server/sync/outgoing.js';
import { countBacklog, readSyncState, syncStatePath } from '../server/sync/state.js';
import { trustProblems } from '../server/sync/trust-problems.js';
import type { InitFlags } from './declare/install.js';
import { enrolThisMachine, removePendingToken } from './enrol-machine.js';
import { nonEmpty } from './input.js';
import { decodeSavedOutput } from './saved-output.js';

interface CollectorFolders {
  data: string;
  managedDir: string;
}

const PERSONAL_TEXT_IS_SENT =
  "Your organisation's policy sends the text of your personal instruction files to the collector: your own CLAUDE.md, rules and skills, CLAUDE.local.md and auto memory.";

function readFileOrStdin(path: string): string {
  try {
    return decodeSavedOutput(readFileSync(path === '-' ? 0 : path)).trim();
  } catch (cause) {
    throw new BriefedError('file-access', `${path} cannot be read (${causeOf(cause)}).`);
  }
}

/** Only the certificates are taken, because the file may also hold a private key, and the copy may be public. */
function readCertificates(path: string): string {
  const certificates = readFileOrStdin(path).match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g);
  if (!certificates) throw invalidArgument(`${path} contains no certificate in PEM form.`);
  return certificates.join('\n');
}

/** The token and the certificates default to those that were saved. */
function collectorFromFlags({ tokenFile, ca }: InitFlags, url: string, saved?: CollectorConfig): CollectorConfig {
  const token = tokenFile ? readFileOrStdin(tokenFile) : process.env.BRIEFED_TOKEN?.trim() || saved?.token;
  if (!token)
    throw invalidArgument(
      'A collector needs an enrolment or ingest token. Put it in BRIEFED_TOKEN, or give --token-file.',
    );
  if (!/^[!-~]+$/.test(token))
    throw invalidArgument('The token must be the one word that briefed token create printed.');
  return { url, token, ca: ca ? readCertificates(ca) : saved?.ca };
}

/** What `init` does about the collector once the hooks are installed or printed. */
export interface CollectorSetup {
  notes: LoaderNote[];
  save?: () => void;
  /** For `--print`: the text of `collector.json` on one line, without the token. */
  template?: string;
}

function printedSetup({ ca }: InitFlags, url: string): CollectorSetup {
  const message = `Each machine also needs its own token. Run briefed init --managed --collector ${url}${ca ? ' --ca FILE' : ''} there with an enrolment token, or save this as briefed/collector.json in its managed folder:`;
  const template = JSON.stringify({ url, token: "THAT MACHINE'S INGEST TOKEN", ca: ca && readCertificates(ca) });
  return { notes: [{ message }], template };
}

function createCollectorFolder(folder: string, isManaged: boolean | undefined): void {
  if (!isManaged) {
    withWriteError(folder, () => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    return;
  }
  assertWritable([folder], 'or add --print to get the drop-in for your own deployment');
  makePublicFolder(folder);
}

async function savedSetup(flags: InitFlags, url: string, folders: CollectorFolders): Promise<CollectorSetup> {
  const managedFolder = managedTrustDir(folders.managedDir);
  const managed = flags.managed ? undefined : readCollectorConfig(managedFolder);
  if (managed && managed.url !== url)
    throw new BriefedError('refused', `This machine may send only to its managed collector, ${managed.url}.`);
  const notes = [
    { message: `What these hooks record is sent to ${url} after each turn. To test that, run briefed sync.` },
  ];
  if (managed) return { notes };

  const folder = flags.managed ? managedFolder : folders.data;
  const found = readCollectorConfig(folder);
  const saved = found?.url.replace(/\/+$/, '') === url ? found : undefined;
  const collector = collectorFromFlags(flags, url, saved);
  const name = nonEmpty('--machine', flags.machine);
  if (isEnrolmentToken(collector.token)) {
    createCollectorFolder(folder, flags.managed);
    const { token, note } = await enrolThisMachine({ collector, folder, savedToken: saved?.token, name });
    collector.token = token;
    notes.unshift({ message: note });
  } else if (name && collector.token !== saved?.token) {
    throw invalidArgument('--machine is for an enrolment token. An ingest token already has a name.');
  }
  const save = (): void => {
    createCollectorFolder(folder, flags.managed);
    // Managed hooks run as each user, so every user must be able to read a managed token.
    replaceFile(collectorConfigPath(folder), `${JSON.stringify(collector, null, 2)}\n`, flags.managed ? 0o644 : 0o600);
    removePendingToken(folder);
  };
  return { notes, save };
}

/** Validates the collector's flags, and enrols the machine, before anything is installed. Undefined without `--collector`. */
export async function prepareCollector(
  flags: InitFlags,
  folders: CollectorFolders,
): Promise<CollectorSetup | undefined> {
  if (flags.collector === undefined) {
    if (flags.tokenFile ?? flags.ca ?? flags.machine)
      throw invalidArgument('--token-file, --ca and --machine are for a collector. Add --collector URL.');
    return undefined;
  }
  const urlError = collectorUrlError(flags.collector.trim());
  if (urlError) throw invalidArgument(`The collector's address is wrong: ${urlError}.`);
  const { href, protocol, hostname } = new URL(flags.collector.trim());
  const url = href.replace(/\/+$/, '');
  const warnings: LoaderNote[] = [];
  if (protocol === 'http:' && !['localhost', '127.0.0.1', '[::1]'].includes(hostname))
    warnings.push({ message: 'Over http, the token and the instruction texts travel unencrypted. Use https.' });
  if (collectsPersonalText(folders.managedDir)) warnings.push({ message: PERSONAL_TEXT_IS_SENT });
  const setup = flags.print ? printedSetup(flags, url) : await savedSetup(flags, url, folders);
  return { ...setup, notes: [...warnings, ...setup.notes] };
}

/** The problems for `briefed doctor`. Syncs run in the background, so nobody has seen their errors. */
export function collectorProblems(folders: CollectorFolders): DoctorProblem[] {
  const { data, managedDir } = folders;
  const { waiting, rejected } = countBacklog(data);
  const collector = findCollectorConfig(folders);
  if (!collector) {
    const message = 'Records are waiting to be sent, but no collector is set.';
    const remedy = 'Run briefed init --collector URL.';
    return waiting > 0 ? [doctorError('collector-missing', collectorConfigPath(data), message, remedy)] : [];
  }
  const { url, failure, witnessed } = readSyncState(data) ?? {};
  const problems = trustProblems(collector.url, folders);
  if (isEnrolmentToken(collector.token)) {
    const message = 'collector.json holds an enrolment token, which cannot send records.';
    const remedy = `To exchange it for this machine's own, run briefed init --managed --collector ${collector.url}.`;
    problems.push(doctorError('collector-missing', undefined, message, remedy));
  }
  if (collectsPersonalText(managedDir)) {
    const policyPath = join(managedTrustDir(managedDir), MACHINE_CONFIG_NAME);
    const remedy = 'Do not put anything in these files that your organisation should not read.';
    problems.push(doctorWarning('collector-personal-text', policyPath, PERSONAL_TEXT_IS_SENT, remedy));
  }
  if (url === collector.url && witnessed?.rewritten) {
    const message = `The log of ${url} was rewritten: ${witnessed.rewritten.fault}.`;
    const remedy = 'Keep this file as evidence, and tell whoever runs the collector.';
    problems.push(doctorError('collector-rewritten', syncStatePath(data), message, remedy));
  }
  if (url === collector.url && failure) {
    const message = `The last sync with ${url} failed: ${failure}.`;
    problems.push(doctorWarning('collector-behind', undefined, message, 'Run briefed sync.'));
  }
  if (rejected > 0) {
    const remedy = 'Fix the cause, then move them into the outbox folder.';
    problems.push(
      doctorWarning('collector-rejected', `${data}/rejected`, 'The collector refused these records.', remedy),
    );
  }
  return problems;
}
