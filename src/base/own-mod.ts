import { posix, win32 } from 'node:path';
import type { ModOptions } from './mod-options.js';
import { orUndefined } from './or-undefined.js';

// The names under which Claude Code knows briefed's mod.

/** Claude Code loads only one plugin of a name, and `briefed` is the plugin with the review skill. */
export const MOD_NAME = 'briefed-mod';
/** Claude Code puts this before the name of an agent that the mod registers. */
export const AGENT_COPY_PREFIX = `${MOD_NAME}:`;
/** A user's install is a folder in the user's skills folder. It is off until a settings file enables it. */
export const USER_MOD_ID = `${MOD_NAME}@skills-dir`;
/** An organisation's install is this folder among the managed bundles. It is a marketplace whose only plugin is the mod. */
export const MANAGED_MOD_FOLDER = 'managed-mod';
export const MANAGED_MARKETPLACE = 'briefed-managed';
export const MANAGED_MOD_ID = `${MOD_NAME}@${MANAGED_MARKETPLACE}`;

/** The source of the organisation's marketplace. `hooks` is the folder of the managed bundles, on any platform. */
export function managedMarketplaceSource(hooks: string): { source: 'directory'; path: string } {
  return { source: 'directory', path: (hooks.startsWith('/') ? posix : win32).join(hooks, MANAGED_MOD_FOLDER) };
}

/** Parses the `hooks/options.js` of a user's install. Undefined for any other text. */
export function parseModOptions(text = ''): (ModOptions & { data: string }) | undefined {
  const options = orUndefined(() => JSON.parse(/^export default (.*);\s*$/s.exec(text)?.[1] ?? ''));
  const isValid = [options?.node, options?.hooks, options?.data].every((value) => typeof value === 'string');
  return isValid && options.via === 'user' ? options : undefined;
}
