import { Command, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { refuseConflictingValues, withSubcommands } from './arguments.js';
import { experiment } from './declare/experiment.js';
import { doctor, init, uninstall } from './declare/install.js';
import * as ledger from './declare/ledger.js';
import { measure, probe, report, session } from './declare/observe.js';
import { check, explain, lsp, memory, scope, trim, why } from './declare/predict.js';
import { approve, audit, override, projects, trust, waive } from './declare/prove.js';
import {
  outputs,
  outputsList,
  outputsResume,
  serve,
  sync,
  token,
  tokenCreate,
  tokenList,
  tokenRevoke,
} from './declare/serve.js';

// Each command's code is imported only when the command runs. The build makes one bundle of each file imported here.

/** Every command under its heading, in the order of `briefed --help` and docs/commands.md. */
const COMMAND_GROUPS: Record<string, CommandUnknownOpts[]> = {
  'Everyday commands:': [
    explain.action(async (dir, flags) => (await import('./commands/explain.js')).run(dir, flags)),
    why.action(async (file, flags) => (await import('./commands/why.js')).run(file, flags)),
    check.action(async (dir, flags) => (await import('./commands/check.js')).run(dir, flags)),
    trim.action(async (dir, flags) => (await import('./commands/trim.js')).runTrim(dir, flags)),
    report.action(async (dir, flags) => (await import('./commands/report.js')).run(dir, flags)),
    session.action(async (id, flags) => (await import('./commands/session.js')).run(id, flags)),
  ],
  'Inspect and adjust what loads:': [
    memory.action(async (dir, flags) => (await import('./commands/memory.js')).run(dir, flags)),
    scope.action(async (rule, patterns, flags) => (await import('./commands/trim.js')).runScope(rule, patterns, flags)),
    lsp.action(async () => (await import('./commands/lsp.js')).run()),
    probe.action(async (dir, flags) => (await import('./commands/probe.js')).run(dir, flags)),
    measure.action(async (files, flags) => (await import('./commands/measure.js')).run(files, flags)),
    experiment.action(async (target, flags) => (await import('./commands/experiment.js')).run(target, flags)),
  ],
  'Record sessions and keep rules in force:': [
    init.action(async (dir, flags) => (await import('./commands/install.js')).runInit(dir, flags)),
    doctor.action(async (dir, flags) => (await import('./commands/install.js')).runDoctor(dir, flags)),
    uninstall.action(async (dir, flags) => (await import('./commands/install.js')).runUninstall(dir, flags)),
  ],
  'Prove that only approved instructions load:': [
    approve.action(async (files, flags) => (await import('./commands/approve.js')).run(files, flags)),
    trust.action(async (pubkey, flags) => (await import('./commands/trust.js')).run(pubkey, flags)),
    audit.action(async (flags) => (await import('./commands/audit.js')).runAudit(flags)),
    projects.action(async (flags) => (await import('./commands/projects.js')).run(flags)),
    waive.action(async (path, flags) => (await import('./commands/waive.js')).run(path, flags)),
    override.action(async (words, flags) => (await import('./commands/override.js')).run(words, flags)),
    ledger.command,
  ],
  'Dashboard and collector:': [
    serve.action(async (dir, flags) => (await import('./commands/serve.js')).run(dir, flags)),
    token,
    outputs,
    sync.action(async (flags) => (await import('./commands/sync.js')).run(flags)),
  ],
};

ledger.verify.action(async (bundle, flags) => (await import('./commands/ledger-verify.js')).run(bundle, flags));
ledger.exportBundle.action(async (out, flags) => (await import('./commands/audit.js')).runExport(out, flags));
ledger.checkpoint.action(async (flags) => (await import('./commands/ledger.js')).runCheckpoint(flags));
ledger.key.action(async (flags) => (await import('./commands/ledger.js')).runKey(flags));
ledger.prune.action(async (flags) => (await import('./commands/ledger-remove.js')).runPrune(flags));
ledger.erase.action(async (flags) => (await import('./commands/ledger-remove.js')).runErase(flags));
ledger.newLog.action(async (flags) => (await import('./commands/ledger.js')).runNew(flags));
ledger.rebuild.action(async (flags) => (await import('./commands/ledger.js')).runRebuild(flags));
ledger.move.action(async (url, flags) => (await import('./commands/ledger.js')).runMove(url, flags));
tokenCreate.action(async (name, flags) => (await import('./commands/token.js')).runCreate(name, flags));
outputsList.action(async (flags) => (await import('./commands/outputs.js')).runList(flags));
outputsResume.action(async (name, flags) => (await import('./commands/outputs.js')).runResume(name, flags));
tokenList.action(async (flags) => (await import('./commands/token.js')).runList(flags));
tokenRevoke.action(async (name, flags) => (await import('./commands/token.js')).runRevoke(name, flags));

export const program = new Command('briefed')
  .description('Tells you what Claude Code was really told.')
  .version(BRIEFED_VERSION, '-V, --version', 'print the version')
  .configureHelp({ subcommandTerm: (command) => command.name() });

for (const [heading, commands] of Object.entries(COMMAND_GROUPS))
  for (const command of commands) program.addCommand(command.helpGroup(heading));
program.commandsGroup('Help:').helpCommand('help [command]', "show a command's arguments and flags");

// Commander throws instead of exiting, so that main.ts sets the exit code.
for (const command of withSubcommands(program))
  command.exitOverride().showHelpAfterError('Add --help to see the options.');
refuseConflictingValues(program);
