import { Command } from 'commander';
import { declarePredict } from './declare/predict.js';

declare const BRIEFED_VERSION: string;

/** Each command's code is loaded only when it runs. */
export function createProgram(): Command {
  const program = new Command('briefed')
    .description('Tells you what Claude Code was really told.')
    .version(BRIEFED_VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help to see the options.');

  declarePredict(program);
  return program;
}
