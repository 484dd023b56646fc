import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { declareApprove } from './declare/approve.js';
import { declareAudit } from './declare/audit.js';
import { declareCheck } from './declare/check.js';
import { declareInstall } from './declare/install.js';
import { declareLedger } from './declare/ledger.js';
import { declareMemory } from './declare/memory.js';
import { declarePredict } from './declare/predict.js';
import { declareProbe } from './declare/probe.js';
import { declareReports } from './declare/reports.js';
import { declareServe } from './declare/serve.js';
import { declareToken } from './declare/token.js';
import { declareTrim } from './declare/trim.js';

declare const BRIEFED_VERSION: string;

/** Each command's code is loaded only when it runs. */
function createProgram(): Command {
  const program = new Command('briefed')
    .description('Tells you what Claude Code was really told.')
    .version(BRIEFED_VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help to see the options.');

  declarePredict(program);
  declareCheck(program);
  declareTrim(program);
  declareMemory(program);
  declareInstall(program);
  declareProbe(program);
  declareReports(program);
  declareApprove(program);
  declareAudit(program);
  declareLedger(program);
  declareServe(program);
  declareToken(program);
  return program;
}

/** Without a command it runs `explain`, unless the first word is more likely a mistyped command than a folder. */
export async function runProgram(args: string[]): Promise<void> {
  const program = createProgram();
  const [first = '.'] = args;
  const isCommand = program.commands.some((command) => command.name() === first);
  const isForProgram =
    isCommand || /^(?:help|-h|--help|-V|--version)$/.test(first) || (/^[a-z]+$/.test(first) && !existsSync(first));
  await program.parseAsync(isForProgram ? args : ['explain', ...args], { from: 'user' });
}
