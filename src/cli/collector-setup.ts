import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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
import { type DoctorProblem, doctorError, doctorWarning } from '../install/problems.js';
import type { LoaderNote } from '../loader/types.js';
import { managedTrustDir } from '../prove/approval/trust.js';
import { collectsPersonalText } from '../server/sync/outgoing.js';
import { countBacklog, readSyncState, syncStatePath } from '../server/sync/state.js';
import { trustProblems } from '../server/sync/trust-problems.js';
import type { InitFlags } from './declare/install.js';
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

/** The token and the certificates default to those that were saved for the same URL. */
function collectorFromFlags({ tokenFile, ca }: InitFlags, url: string, saved?: CollectorConfig): CollectorConfig {
  const defaults = saved?.url === url ? saved : undefined;
  const token = tokenFile ? readFileOrStdin(tokenFile) : process.env.BRIEFED_TOKEN?.trim() || defaults?.token;
  if (!token)
    throw invalidArgument('A collector needs an ingest token. Put it in BRIEFED_TOKEN, or give --token-file.');
  if (!/^[!-~]+$/.test(token))
    throw invalidArgument('The token must be the one word that briefed token create printed.');
  const certificates = ca ? readFileOrStdin(ca) : defaults?.ca;
  if (certificates?.includes('-----BEGIN CERTIFICATE-----') === false)
    throw invalidArgument(`${ca} contains no certificate in PEM form.`);
  return { url, token, ca: certificates };
}

/**
 * Validates the collector's flags before anything is installed. Returns undefined without `--collector`, and otherwise a
 * function to call after the hooks are installed, which saves the collector and returns notes for the user.
 */
export function prepareCollector(flags: InitFlags, folders: CollectorFolders): (() => LoaderNote[]) | undefined {
  if (flags.collector === undefined) {
    if (flags.tokenFile ?? flags.ca)
      throw invalidArgument('--token-file and --ca are for a collector. Add --collector URL.');
    return undefined;
  }
  const urlError = collectorUrlError(flags.collector.trim());
  if (urlError) throw invalidArgument(`The collector's address is wrong: ${urlError}.`);
  const { href, protocol, hostname } = new URL(flags.collector.trim());
  const url = href.replace(/\/+$/, '');
  const notes: LoaderNote[] = [];
  if (protocol === 'http:' && !['localhost', '127.0.0.1', '[::1]'].includes(hostname))
    notes.push({ message: 'Over http, the token and the instruction texts travel unencrypted. Use https.' });
  if (collectsPersonalText(folders.managedDir)) notes.push({ message: PERSONAL_TEXT_IS_SENT });
  if (flags.print) {
    const content = JSON.stringify({ url, token: "THAT MACHINE'S INGEST TOKEN" });
    notes.push({ message: `Each machine also needs briefed/collector.json in its managed folder: ${content}` });
    return () => notes;
  }

  const managedFolder = managedTrustDir(folders.managedDir);
  const managed = flags.managed ? undefined : readCollectorConfig(managedFolder);
  if (managed && managed.url !== url)
    throw new BriefedError('refused', `This machine may send only to its managed collector, ${managed.url}.`);
  const folder = flags.managed ? managedFolder : folders.data;
  const collector = managed ?? collectorFromFlags(flags, url, readCollectorConfig(folder));
  notes.push({ message: `What these hooks record is sent to ${url} after each turn. To test that, run briefed sync.` });
  return () => {
    mkdirSync(folder, { recursive: true });
    // Managed hooks run as each user, so every user must be able to read a managed token.
    const mode = flags.managed ? 0o644 : 0o600;
    if (!managed) replaceFile(collectorConfigPath(folder), `${JSON.stringify(collector, null, 2)}\n`, mode);
    return notes;
  };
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
