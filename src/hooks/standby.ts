import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePath } from '../base/disk.js';
import { hookArgument, readHookInput } from '../base/hook-argument.js';
import { POLICY_BLOCKS, proofFolder, proofName, type StandbyHook } from '../base/mod-proof.js';
import { orUndefined } from '../base/or-undefined.js';

// The full check of the proof that the mod runs. The launchers include this file, so it uses nothing newer than Node 12.

interface Proof {
  path: string;
  /** The helper's process id, or `POLICY_BLOCKS`. */
  helper?: string;
  session?: string;
  socket?: string;
}

function readProof(via: string, hook: StandbyHook): Proof | undefined {
  return orUndefined(() => {
    const path = join(proofFolder(), proofName(process.ppid, via, hook));
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile() || (process.platform !== 'win32' && stat.uid !== process.getuid?.())) return undefined;
    const [, helper, session, socket] = /^(\S+) (\S+) (.+)\n$/.exec(readFileSync(path, 'utf8')) ?? [];
    return { path, helper, session, socket };
  });
}

/** The proofs that this entry obeys. A managed entry never yields to a user's mod. */
export function proofsFor(hook: StandbyHook): Proof[] {
  const installs = hookArgument('via') === 'managed' ? ['managed'] : ['managed', 'user'];
  return installs.flatMap((via) => readProof(via, hook) ?? []);
}

function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = process.getBuiltinModule('node:net').connect({ path });
    socket.on('error', () => resolve(false));
    socket.on('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });
}

/**
 * Process ids are reused, so the helper must accept a connection. At a prompt the proof must also name this session, and
 * a false one is removed, so that the shell's shorter test fails from then on.
 */
async function isGenuine({ path, session, socket }: Proof): Promise<boolean> {
  const { session_id, hook_event_name } = JSON.parse(readHookInput());
  const isAlive = socket !== undefined && (await isListening(socket));
  if (hook_event_name !== 'UserPromptSubmit') return isAlive;
  if (isAlive && session === session_id) return true;
  removePath(path, { force: true });
  return false;
}

async function genuineProofs(hook: StandbyHook): Promise<Proof[]> {
  const proofs = proofsFor(hook);
  const results = await Promise.all(proofs.map(isGenuine));
  return proofs.filter((_, index) => results[index]);
}

/** Whether the mod does this hook's work in this session. */
export async function isModWorking(hook: StandbyHook): Promise<boolean> {
  // Beside the gate, keep has no entry of its own that would remove a false proof at a prompt.
  if (hook === 'gate') await genuineProofs('keep');
  return (await genuineProofs(hook)).some(({ helper }) => helper !== POLICY_BLOCKS);
}
