import { join } from 'node:path';
import { managedDir } from '../../base/folders.js';
import { createLoader } from '../../loader/hosts/machine.js';
import type { Loader } from '../../loader/loader.js';
import { parseSettings } from '../../loader/settings/read.js';

/**
 * The real Claude Code reads the real managed folder, whatever `BRIEFED_MANAGED_DIR` says. It cannot run git during a
 * probe, so it treats every file as untracked. The loader has no `--settings`, so it sees `overrides` as a managed file,
 * which also outranks all other settings.
 */
export function createProbeLoader(
  options: { cwd: string; model?: string; client?: string },
  overrides?: Record<string, unknown>,
): Loader {
  const machine = { managedDir: managedDir({}), tracks: () => false };
  const path = join(machine.managedDir, 'managed-settings.d', 'zz-briefed-probe.json');
  const file = overrides && parseSettings('managed', path, JSON.stringify(overrides));
  return createLoader({ ...options, overrides: file, machine });
}
