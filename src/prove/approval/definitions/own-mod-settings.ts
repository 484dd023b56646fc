import { posix, win32 } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type BriefedHook, parseHookEntry } from '../../../base/hook-entry.js';
import { MANAGED_MARKETPLACE, MANAGED_MOD_ID, managedMarketplaceSource, USER_MOD_ID } from '../../../base/own-mod.js';
import { writtenHooks } from '../../../loader/settings/hook-schema.js';
import { asObject, isObject } from '../../../loader/settings/keys.js';
import type { SettingsFile } from '../../../loader/settings/read.js';

function withoutEntry(map: unknown, key: string, isOwnValue: (value: unknown) => boolean): unknown {
  if (!isObject(map)) return map;
  return Object.fromEntries(Object.entries(map).filter(([name, value]) => name !== key || !isOwnValue(value)));
}

function marketplaceBeside({ script }: BriefedHook): unknown {
  return { source: managedMarketplaceSource((script.startsWith('/') ? posix : win32).dirname(script)) };
}

/**
 * A file's `enabledPlugins` and `extraKnownMarketplaces`, without what `init` writes there for briefed's mod. Those
 * entries count as briefed's only beside its own hook entries, and never in a project's committed settings.
 */
export function pluginKeysWithoutOwnMod(
  { layer, data }: SettingsFile,
  isOwnHook: (entry: unknown) => boolean,
): { enabledPlugins: unknown; extraKnownMarketplaces: unknown } {
  const { enabledPlugins, extraKnownMarketplaces } = data;
  const own = writtenHooks(asObject(data.hooks)).find(({ handler }) => isOwnHook(handler));
  const hook = own && parseHookEntry(own.handler);
  if (hook?.via === 'managed')
    return {
      // `init --managed --no-mod` writes false.
      enabledPlugins: withoutEntry(enabledPlugins, MANAGED_MOD_ID, (value) => typeof value === 'boolean'),
      extraKnownMarketplaces: withoutEntry(extraKnownMarketplaces, MANAGED_MARKETPLACE, (value) =>
        isDeepStrictEqual(value, marketplaceBeside(hook)),
      ),
    };
  if (hook?.via !== 'user' || (layer !== 'user' && layer !== 'local'))
    return { enabledPlugins, extraKnownMarketplaces };
  return {
    enabledPlugins: withoutEntry(enabledPlugins, USER_MOD_ID, (value) => value === true),
    extraKnownMarketplaces,
  };
}
