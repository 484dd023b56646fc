import type { Command } from 'commander';
import { repeated } from '../flags.js';

export function declareLedger(program: Command): void {
  const commands = () => import('../commands/ledger.js');
  const ledger = program.command('ledger').description('verify, checkpoint or prune the record of what loaded');
  ledger
    .command('verify')
    .description('name the first entry that was altered, removed or reordered')
    .option('--checkpoint <file>', 'one that was kept elsewhere, which the log must extend; may be repeated', repeated)
    .option('--json', 'print JSON')
    .action(async (flags) => (await commands()).runVerify(flags));
  ledger
    .command('checkpoint')
    .description('print a signed checkpoint, to keep somewhere else')
    .option('--json', 'print JSON')
    .action(async (flags) => (await commands()).runCheckpoint(flags));
  ledger
    .command('key')
    .description('print the public key that verifies checkpoints')
    .option('--json', 'print JSON')
    .action(async (flags) => (await commands()).runKey(flags));
  ledger
    .command('prune')
    .description('remove the content of old sessions for good, and keep the proofs valid')
    .requiredOption('--before <date>', 'those that ended before this day (2026-03-14, in UTC) or time')
    .option('--json', 'print JSON')
    .action(async (flags) => (await commands()).runPrune(flags));
  ledger
    .command('rebuild')
    .description('work out all sessions and sums again from the log')
    .action(async () => (await commands()).runRebuild());
}
