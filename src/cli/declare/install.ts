import { type Command, Option } from 'commander';

const DIR = ['[dir]', 'the folder that Claude Code starts in', '.'] as const;

export function declareInstall(program: Command): void {
  program
    .command('init')
    .description('install the hooks that record what loads, for you in this project')
    .argument(...DIR)
    .addOption(new Option('--user', 'for you in every project').conflicts('project'))
    .option('--project', 'for the team, in settings to commit; briefed must be a dependency')
    .option('--keep', 'also keep rules in force through compaction and shell edits, and apply "forbid"')
    .action(async (dir, flags) => (await import('../commands/install.js')).runInit(dir, flags));

  program
    .command('uninstall')
    .description("remove briefed's hooks from this project, and keep the data")
    .argument(...DIR)
    .option('--user', 'those for every project instead')
    .option('--project', 'only those in the settings that are committed')
    .action(async (dir, flags) => (await import('../commands/install.js')).runUninstall(dir, flags));

  program
    .command('doctor')
    .description('run the installed hooks, and name whatever stops them')
    .argument(...DIR)
    .option('--json', 'print JSON')
    .action(async (dir, flags) => (await import('../commands/install.js')).runDoctor(dir, flags));
}
