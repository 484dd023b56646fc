import { Command, Option } from '@commander-js/extra-typings';
import { appendValue, databaseOption, type FlagsOf, SINCE_FLAG, sessionOption, withScopeFlags } from '../flags.js';

const WRITE_FLAGS = ['key', 'yes'];
const SIGNER_FLAGS = ['name', 'project', 'expires'];

export type ApproveFlags = FlagsOf<typeof approve>;
export const approve = new Command('approve')
  .description('review the instructions that can load, and write a manifest')
  .argument('[file...]', 'untracked or git-ignored files, or folders of them, to approve as well')
  .addOption(
    new Option('--user', "approve your own files, and this project's personal and external ones").conflicts('managed'),
  )
  .option('--managed', "approve the organisation's files")
  .addOption(
    new Option('--pin <plugin>', 'pin an installed plugin, NAME@MARKETPLACE, by version and hash; may be repeated')
      .argParser(appendValue)
      .conflicts(['verify', 'signed']),
  )
  .addOption(
    new Option('--unpin <plugin>', "remove a plugin's pin; may be repeated")
      .argParser(appendValue)
      .conflicts(['verify', 'signed']),
  )
  .addOption(
    new Option('--drop <file>', 'remove a file that was approved by name; may be repeated')
      .argParser(appendValue)
      .conflicts(['verify', 'signed', 'user', 'managed']),
  )
  .option('--key <file>', 'sign with this private SSH key, or with the public half of a key in ssh-agent')
  .option('-y, --yes', 'do not ask for confirmation')
  .addOption(new Option('--verify', 'write nothing, and exit 1 if the manifest is out of date').conflicts(WRITE_FLAGS))
  .addOption(
    new Option('--signed', 'like --verify, but also require a valid signature')
      .implies({ verify: true })
      .conflicts(WRITE_FLAGS),
  )
  .option('-C, --dir <dir>', 'a folder of the project', '.')
  .option('--json', 'with --verify or --yes: print JSON');

export type TrustFlags = FlagsOf<typeof trust>;
export const trust = new Command('trust')
  .description('list or change the keys that may sign manifests')
  .argument('[pubkey]', 'a public key to trust, as a file or as text')
  .option('--name <name>', "the signer's name (default: the key's comment)")
  .option('--project <pattern>', "trust it only for projects such as 'github.com/acme/*'; may be repeated", appendValue)
  .option('--expires <date>', 'trust it only until this date or time, in UTC')
  .addOption(new Option('--revoke <pubkey>', "invalidate this key's signatures").conflicts([...SIGNER_FLAGS, 'retire']))
  .addOption(
    new Option(
      '--retire [lock]',
      "invalidate a manifest, given as a file or SHA-256 (default: this project's)",
    ).conflicts(SIGNER_FLAGS),
  )
  .option('--since <date>', 'in UTC: with --revoke, spare earlier signatures; with --retire, earlier loads')
  .option('--managed', "change the organisation's lists instead of your own")
  .option('--json', 'print JSON');

export type AuditFlags = FlagsOf<typeof audit>;
export const audit = withScopeFlags(new Command('audit'), ['session'])
  .description('check every recorded load against the signed manifests')
  .addOption(sessionOption().conflicts(['since', 'all']))
  .option('--all', 'audit every project on this machine')
  .addOption(new Option('--format <format>', 'the output format').choices(['text', 'markdown', 'json']))
  .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
  .option('--verbose', 'list every file, session and prompt, and show whole diffs')
  .addOption(databaseOption());

export type ProjectsFlags = FlagsOf<typeof projects>;
export const projects = new Command('projects')
  .description('list projects: signed or not, gate mode, last session')
  .option('--all', 'first read the transcripts of every project on this machine')
  .option('--json', 'print JSON')
  .addOption(databaseOption());

export type WaiveFlags = FlagsOf<typeof waive>;
export const waive = new Command('waive')
  .description("sign an acceptance of the audit's findings on record")
  .argument('[path]', 'the file whose violations to accept')
  .option('--reason <text>', 'why they are accepted')
  .option('--key <file>', 'sign with this private SSH key, or with the public half of a key in ssh-agent')
  .option('--until <date>', 'the waiver ends at this date or time, in UTC (default: never)')
  .addOption(new Option('--sha256 <hash>', 'only the text with this hash; its start is enough').conflicts('gap'))
  .option('--gap <kind>', 'accept the failing gaps of this kind instead')
  .addOption(
    new Option('--session <id>', "only this session; without a path, accept the session's failing gaps").conflicts([
      'since',
      'all',
      'project',
      'machine',
    ]),
  )
  .addOption(new Option('--project <name>', 'this project, by name, remote URL or folder').conflicts('all'))
  .option('--machine <name>', 'on a collector: only the sessions that this machine sent')
  .option(...SINCE_FLAG)
  .option('--all', 'the sessions of every project')
  .option('--dry-run', 'show the findings, and sign nothing')
  .option('-y, --yes', 'do not ask for confirmation')
  .addOption(
    new Option('--list', 'list the waivers').conflicts([...WRITE_FLAGS, 'reason', 'until', 'sha256', 'gap', 'dryRun']),
  )
  .option('--json', 'with --list, --dry-run or --yes: print JSON')
  .addOption(databaseOption());

export type OverrideFlags = FlagsOf<typeof override>;
export const override = new Command('override')
  .description('let unapproved instructions pass the gate here for a while')
  .argument('[reason...]', 'the reason, which is recorded with each use')
  .option('--minutes <number>', 'how long the override lasts', '60')
  .option('--end', 'end the override now');
