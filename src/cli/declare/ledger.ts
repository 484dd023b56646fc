import { Command, Option } from '@commander-js/extra-typings';
import { appendValue, databaseOption, type FlagsOf, sessionOption, withScopeFlags } from '../flags.js';

export const command = new Command('ledger').description(
  'verify, export, prune, erase or move the record of what loaded',
);

export type VerifyFlags = FlagsOf<typeof verify>;
export const verify = command
  .command('verify')
  .description('check that no entry was altered, removed or reordered; for a bundle, audit it too')
  .argument('[bundle]', "a folder that `ledger export` wrote (default: this machine's ledger)")
  .option('--key <file|text>', "for a bundle: the ledger's public key, from `ledger key`")
  .option('--signers <file>', 'for a bundle: an allowed_signers file with the keys that may sign manifests')
  .option('--revoked <file>', 'for a bundle: a list of revoked public keys')
  .option('--retired <file>', 'for a bundle: a list of retired manifests')
  .option('--policy <file>', 'for a bundle: a config.json with the policy for the audit')
  .option('--verbose', 'for a bundle: list every finding and session')
  .option('--checkpoint <file>', 'an earlier checkpoint that the log must extend; may be repeated', appendValue)
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type ExportFlags = FlagsOf<typeof exportBundle>;
export const exportBundle = withScopeFlags(command.command('export'), ['session', 'commit'])
  .description('write an evidence bundle, which can be verified on another machine')
  .argument('[out]', 'a folder that does not exist yet (default: briefed-evidence-DATE-TIME)')
  .option('--all', 'export every project on this machine')
  .addOption(sessionOption().conflicts(['since', 'all']))
  .addOption(new Option('--commit <sha>', 'only the session of this commit').conflicts(['since', 'all', 'session']))
  .option('--personal', "include the text of personal instructions and auto memory; only from this machine's ledger")
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type CheckpointFlags = FlagsOf<typeof checkpoint>;
export const checkpoint = command
  .command('checkpoint')
  .description('print a signed checkpoint, to store somewhere else')
  .option('--all', 'first read the transcripts of every project on this machine, not only this one')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type KeyFlags = FlagsOf<typeof key>;
export const key = command
  .command('key')
  .description('print the public key that verifies checkpoints')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type PruneFlags = FlagsOf<typeof prune>;
export const prune = command
  .command('prune')
  .description('permanently remove the content of old sessions; proofs stay valid')
  .requiredOption('--before <date>', 'the sessions that ended before this date (2026-03-14, in UTC) or time')
  .option('--dry-run', 'only show what would be removed')
  .option('--yes', 'do not ask for confirmation')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type EraseFlags = FlagsOf<typeof erase>;
export const erase = command
  .command('erase')
  .description('permanently remove one session, machine or project, or all personal text; proofs stay valid')
  .addOption(sessionOption())
  .option('--machine <name>', 'on a collector: everything that was sent with the tokens of this name')
  .option('--project <dir>', "a project's sessions and approved texts; give its folder or the name that reports show")
  .option('--personal', 'every personal text, and every text that contains a credential; the sessions stay')
  .option('--dry-run', 'only show what would be removed')
  .option('--yes', 'do not ask for confirmation')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type NewFlags = FlagsOf<typeof newLog>;
export const newLog = command
  .command('new')
  .description('start a new log with a new key, after the ledger was lost')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export const rebuild = command
  .command('rebuild')
  .description('recompute all sessions, totals and indexes from the log')
  .addOption(databaseOption());

export type MoveFlags = FlagsOf<typeof move>;
export const move = command
  .command('move')
  .description("copy this machine's ledger into an empty PostgreSQL database; proofs stay valid")
  .argument('[url]', "the database's URL (default: --database)")
  .option('--json', 'print JSON')
  .addOption(databaseOption());
