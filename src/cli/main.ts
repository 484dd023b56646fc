import { homedir } from 'node:os';
import { CommanderError } from '@commander-js/extra-typings';
import { isBriefedError } from '../base/errors.js';
import { withCommandFirst, withHomeExpanded } from './arguments.js';
import { program } from './program.js';
import { printableLines } from './terminal/text.js';

// A reader such as `head` may close the pipe early, which is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  process.stderr.write(`briefed: the output cannot be written (${error.code}).\n`);
  process.exit(2);
});

const typed = process.argv.slice(2);
const args = process.platform === 'win32' ? withHomeExpanded(typed, homedir()) : typed;
program.parseAsync(withCommandFirst(program, args), { from: 'user' }).catch((error: unknown) => {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  if (isBriefedError(error)) process.stderr.write(`briefed: ${printableLines(error.message)}\n`);
  else if (!(error instanceof CommanderError)) console.error(error);
});
