import { basename } from 'node:path';
import { defaultDataDir } from '../base/folders.js';
import { hookArgument } from '../base/hook-argument.js';
import type { StandbyHook } from '../base/mod-proof.js';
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

/** The work that the mod can do in place of this entry. Any entry for it yields, so that nothing is done twice. */
function workOfMod(): StandbyHook | undefined {
  const name = basename(__filename);
  if (name === 'gate.cjs') return hookArgument('mode') === 'enforce' ? 'gate' : undefined;
  return name === 'keep.cjs' ? 'keep' : undefined;
}

async function runUnlessModWorks(work: StandbyHook): Promise<void> {
  if (await isModWorking(work).catch(() => false)) process.exit();
  runHook();
}

if (process.platform === 'win32' && hookArgument('via') === 'managed') resetWindowsEnvironment();
const work = workOfMod();
if (!isSupportedNode()) runOnAnotherNode();
else if (work) void runUnlessModWorks(work);
else runHook();
