import { type Command, Option } from 'commander';

const DIR = ['[dir]', 'the folder that Claude Code starts in', '.'] as const;

export function declareInstall(program: Command): void {
  program
    .command('init')
    .description('install the hooks that record what loads, for you in this project')
    .argument(...DIR)
    .addOption(new Option('--user', 'for you in every project').conflicts('project'))
    .option('--project', 'for the team, in settings to commit; briefed must be a dependency')
    .addOption(
      new Option('--managed', 'for everyone on this machine, in managed settings').conflicts(['user', 'project']),
    )
    .option('--keep', 'also keep rules in force through compaction and shell edits, and apply "forbid"')
    .addOption(
      new Option('--gate <mode>', 'also warn of or block instructions that are not approved').choices([
        'warn',
        'block',
      ]),
    )
    .option('--collector <url>', 'also send what is recorded to this collector')
    .option(
      '--token-file <file>',
      'with --collector: its ingest token; otherwise BRIEFED_TOKEN, or the one saved before',
    )
    .option('--ca <file>', 'with --collector: the certificates to believe for it, as PEM')
    .option('--print', 'with --managed: print the drop-in, and write nothing')
    .addOption(
      new Option('--platform <name>', 'with --print: the machines that it is for').choices([
        'linux',
        'macos',
        'windows',
      ]),
    )
    .option('--node <path>', 'with --managed: the Node that runs the hooks')
    .option('--managed-hooks-only', "with --managed: stop all other hooks, a project's guards too")
    .option('--no-managed-hooks-only', 'let them run again')
    .action(async (dir, flags) => (await import('../commands/install.js')).runInit(dir, flags));

  program
    .command('uninstall')
    .description("remove briefed's hooks from this project, and keep the data")
    .argument(...DIR)
    .option('--user', 'those for every project instead')
    .option('--project', 'only those in the settings that are committed')
    .addOption(new Option('--managed', "the organisation's instead").conflicts(['user', 'project']))
    .action(async (dir, flags) => (await import('../commands/install.js')).runUninstall(dir, flags));

  program
    .command('override')
    .description('open the gate in this project for a while; each use is recorded')
    .argument('[reason...]', 'why')
    .option('--minutes <number>', 'for how long', '60')
    .option('--end', 'close it again')
    .action(async (words, flags) => (await import('../commands/override.js')).run(words, flags));

  program
    .command('sync')
    .description('send what waits for the collector, and check that its log was not rewritten')
    .option('--wait <seconds>', 'for how long to try again', '60')
    .option('--accept', "take the collector's log as it is now, after a restore or a new key")
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../commands/sync.js')).run(flags));

  program
    .command('doctor')
    .description('run the installed hooks, and name whatever stops them')
    .argument(...DIR)
    .option('--json', 'print JSON')
    .action(async (dir, flags) => (await import('../commands/install.js')).runDoctor(dir, flags));
}
