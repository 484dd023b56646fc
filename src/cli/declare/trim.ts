import { type Command, Option } from 'commander';

export function declareTrim(program: Command): void {
  program
    .command('trim')
    .description('rank what could leave the launch, and move it')
    .argument('[dir]', 'the folder that Claude Code starts in', '.')
    .option('--move <target>', 'move FILE, FILE#Heading, or the part with this rank')
    .addOption(new Option('--to <place>', 'where to (default: as suggested)').choices(['rule', 'skill', 'pointer']))
    .option('--paths <pattern...>', "the rule's patterns (default: as suggested)")
    .option('--name <name>', 'the name of the new rule, skill or file')
    .option('--dry-run', 'show the move as a diff, and write nothing')
    .option('--all', 'list every part')
    .option('--json', 'print JSON')
    .action(async (dir, flags) => (await import('../commands/trim.js')).run(dir, flags));

  program
    .command('scope')
    .description('make a rule load only for some files, or always')
    .argument('<rule>', "a rule's path or name")
    .argument('[pattern...]', 'the files that bring it; quote each pattern')
    .option('--always', 'remove its patterns')
    .option('-C, --dir <dir>', 'the folder that Claude Code starts in', '.')
    .option('--dry-run', 'show the change as a diff, and write nothing')
    .option('--json', 'print JSON')
    .action(async (rule, patterns, flags) => (await import('../commands/scope.js')).run(rule, patterns, flags));
}
