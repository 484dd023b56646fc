import { basename } from 'node:path';
import { defaultDataDir } from '../base/folders.js';
import { hookArgument } from '../base/hook-argument.js';
import { findSupportedNode, isSupportedNode, rerunWith, unsupportedNodeMessage } from '../base/node-runtime.js';
import { resetWindowsEnvironment } from './managed-environment.js';
import { isModWorking } from './standby.js';
import { reportUnavailable } from './unavailable.js';

// Built as NAME.cjs, which an entry names, and runs NAME-hook.cjs beside it. It starts on whatever Node the shell has,
// so it uses nothing newer than Node 12.

function runOnAnotherNode(): void {
  const home = hookArgument('home') ?? process.env[process.platform === 'win32' ? 'USERPROFILE' : 'HOME'] ?? '/';
  const data = hookArgument('data') ?? defaultDataDir(home, process.env);
  // A managed hook must not run a Node that a user could have put there.
  const node = hookArgument('via') === 'managed' ? undefined : findSupportedNode(data, home, process.env);
  if (node) rerunWith(node);
  else
    reportUnavailable(basename(__filename), {
      cause: unsupportedNodeMessage(),
      remedy: 'Install a newer Node from a terminal.',
    });
}

function runHook(): void {
  const script = __filename.replace(/\.cjs$/, '-hook.cjs');
  try {
    require(script);
  } catch {
    // Each hook handles its own errors, so this one is from loading the file.
    reportUnavailable(basename(__filename), {
      cause: `${script} is missing or damaged.`,
      remedy: 'Run briefed doctor in a terminal.',
    });
  }
  // An explicit exit skips the few milliseconds that Node spends freeing its heap.
  process.once('beforeExit', () => process.exit());
}

async function runUnlessModWorks(): Promise<void> {
  const hook = basename(__filename) === 'gate.cjs' ? 'gate' : 'keep';
  if (await isModWorking(hook).catch(() => false)) process.exit();
  runHook();
}

if (process.platform === 'win32' && hookArgument('via') === 'managed') resetWindowsEnvironment();
if (!isSupportedNode()) runOnAnotherNode();
else if (hookArgument('standby')) void runUnlessModWorks();
else runHook();
