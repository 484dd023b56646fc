import { CommanderError } from 'commander';
import { BriefedError } from '../config/errors.js';
import { createProgram } from './program.js';
import { printable } from './terminal/text.js';

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
    if (error instanceof BriefedError)
      process.stderr.write(`briefed: ${error.message.split('\n').map(printable).join('\n')}\n`);
    else if (!(error instanceof CommanderError)) console.error(error);
  });
