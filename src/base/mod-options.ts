// What `briefed init` tells the mod. The mod's bundle includes this file, so it imports nothing of Node.

/** These are written into the plugin's own folder, which a repository cannot change. */
export interface ModOptions {
  /** The absolute path of the Node that runs the helper. */
  node: string;
  /** The folder with the installed copy of dist/hooks. */
  hooks: string;
  via: 'user' | 'managed';
  /** The same values as a hook entry's `--data`, `--home` and `--managed`. A managed install names none. */
  data?: string;
  home?: string;
  managed?: string;
  /** Where the helper looks for git and ssh-keygen, if the system's own folders are not enough. */
  path?: string;
}

/** The work that the mod does in a session. Each part is switched on by a standby entry in the settings. */
export interface ModFeatures {
  enforce: boolean;
  keep: boolean;
  /** Whether records also go to a collector. */
  sends: boolean;
}

/** The mod's bundle in dist/hooks. */
export const MOD_BUNDLE = 'mod.mjs';

/** These arguments mark a hook entry that does nothing while the mod runs. */
export const STANDBY_ARGUMENTS = ['--standby', 'mod'] as const;

/** The files of the plugin that the module needs, by their paths in its folder. `bundle` is the text of `MOD_BUNDLE`. */
export function modModuleFiles(bundle: string, options: ModOptions): Record<string, string> {
  return {
    'hooks/options.js': `export default ${JSON.stringify(options, null, 2)};\n`,
    'hooks/register.js': bundle,
    'hooks/hooks.json': '{ "modules": ["./register.js"] }\n',
  };
}
