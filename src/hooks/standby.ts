import { lstatSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hookArgument, readHookInput } from '../base/hook-argument.js';
import { proofFolder, proofName, type StandbyHook } from '../base/mod-proof.js';
import { orUndefined } from '../base/or-undefined.js';

// The full check of the proof that the mod runs. The launchers include this file, so it uses nothing newer than Node 12.

function isOwnFile(path: string): boolean {
  const stat = lstatSync(path);
  return stat.isFile() && (process.platform === 'win32' || stat.uid === process.getuid?.());
}

function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = process.getBuiltinModule('node:net').connect(path);
    socket.on('error', () => resolve(false));
    socket.on('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });
}

/**
 * Whether the mod does this hook's work in this session. The proof must name the session, and its helper must accept a
 * connection, because process ids are reused. A prompt removes a false proof, so the shell's shorter test fails too.
 */
export async function isModWorking(hook: StandbyHook): Promise<boolean> {
  const path = join(proofFolder(), proofName(process.ppid, hookArgument('via') ?? 'user', hook));
  const proof = orUndefined(() => (isOwnFile(path) ? readFileSync(path, 'utf8') : undefined));
  if (proof === undefined) return false;
  const [, session, socket = ''] = /^\d+ (\S+) (.+)\n$/.exec(proof) ?? [];
  const { session_id, hook_event_name } = JSON.parse(readHookInput());
  const isPrompt = hook_event_name === 'UserPromptSubmit';
  // After /clear, the proof names the earlier session until the next prompt.
  const isGenuine = (session === session_id || !isPrompt) && socket !== '' && (await isListening(socket));
  if (!isGenuine && isPrompt) rmSync(path, { force: true });
  return isGenuine;
}
