import type { Command } from 'commander';
import { withLaunchFlags } from '../flags.js';

export function declareMemory(program: Command): void {
  withLaunchFlags(
    program
      .command('memory')
      .description('show the auto memory: what loads, what is cut, lost or stale')
      .argument('[dir]', 'the folder that Claude Code starts in', '.')
      .option('--all', 'list every note')
      .option('--json', 'print JSON'),
  ).action(async (dir, flags) => (await import('../commands/memory.js')).run(dir, flags));
}
