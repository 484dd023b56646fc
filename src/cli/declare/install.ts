import { Command, Option } from '@commander-js/extra-typings';
import { DIR_ARGUMENT, type FlagsOf } from '../flags.js';

const HOOK_OPTIONS = [
  'user',
  'project',
  'managed',
  'keep',
  'gate',
  'mod',
  'collector',
  'tokenFile',
  'ca',
  'machine',
  'platform',
  'node',
  'managedHooksOnly',
];

export type InitFlags = FlagsOf<typeof init>;
export const init = new Command('init')
  .description('install the hooks (by default for you, here), or set up CI')
  .argument(...DIR_ARGUMENT)
  .addOption(new Option('--user', 'install for you in every project').conflicts('project'))
  .option('--project', 'install for the team, in settings that you commit; briefed must be a dependency')
  .addOption(new Option('--managed', 'install for everyone on this machine').conflicts(['user', 'project']))
  .option('--keep', 'also keep rules in force through compaction and shell edits, and apply "forbid"')
  .addOption(
    new Option('--gate <mode>', 'also warn of, replace or block unapproved instructions').choices([
      'warn',
      'enforce',
      'block',
    ]),
  )
  .option('--mod', "run keep and enforce inside Claude Code, through briefed's mod, wherever it can load (default)")
  .option('--no-mod', 'run them as command hooks, where enforce acts as block')
  .option('--collector <url>', 'also send what is recorded to this collector')
  .option(
    '--token-file <file>',
    'with --collector: the enrolment or ingest token (default: BRIEFED_TOKEN, or as saved)',
  )
  .option('--machine <name>', 'with an enrolment token: the name to ask for (default: the host name)')
  .option('--ca <file>', 'with --collector: trust the certificates in this PEM file')
  .addOption(
    new Option('--ci', 'write a GitHub workflow and a token budget, and install no hooks').conflicts(HOOK_OPTIONS),
  )
  .option('--action <owner/repo@ref>', 'with --ci: the GitHub repository that the workflow gets briefed from')
  .option('--print', 'with --managed or --ci: print the settings file or the workflow, and write nothing')
  .addOption(new Option('--platform <name>', 'with --print: the target system').choices(['linux', 'macos', 'windows']))
  .option('--node <path>', 'with --managed: the Node executable that runs the hooks')
  .option('--managed-hooks-only', "with --managed: disable all other hooks, including a project's own guards")
  .option('--no-managed-hooks-only', 'with --managed: enable the other hooks again');

export type DoctorFlags = FlagsOf<typeof doctor>;
export const doctor = new Command('doctor')
  .description('test the installed hooks, and report anything that stops them')
  .argument(...DIR_ARGUMENT)
  .option('--json', 'print JSON');

export type UninstallFlags = FlagsOf<typeof uninstall>;
export const uninstall = new Command('uninstall')
  .description('remove the hooks and the mod, and keep the recorded data')
  .argument(...DIR_ARGUMENT)
  .option('--user', 'remove those that `init --user` installed instead')
  .option('--project', 'remove only those that `init --project` installed')
  .addOption(new Option('--managed', "remove the organisation's hooks instead").conflicts(['user', 'project']))
  .option('--keep', 'remove only keep')
  .option('--gate', 'remove only the gate');
