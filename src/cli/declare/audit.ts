import { type Command, Option } from 'commander';
import { databaseOption } from '../flags.js';

export function declareAudit(program: Command): void {
  program
    .command('audit')
    .description('judge every recorded load against the signed manifest')
    .option('--since <when>', 'only sessions since then: 12h, 7d, 2w, or a date with or without a time')
    .addOption(new Option('--session <id>', 'one session, by its id or the start of it').conflicts(['since', 'all']))
    .option('--all', 'every project on this machine')
    .addOption(new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'json']))
    .addOption(new Option('--json', 'print JSON').conflicts('format'))
    .option('--verbose', 'list every file, session and prompt, and whole diffs')
    .addOption(databaseOption())
    .action(async (flags) => (await import('../commands/audit.js')).run(flags));
}
