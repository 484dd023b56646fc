import type { Node } from 'jsonc-parser';
import { USER_MOD_ID } from '../base/own-mod.js';
import { appendToContainer, removeAndPrune } from './hook-list.js';
import { jsonNodeAt } from './json-splice.js';
import type { InstallReceipt } from './receipt.js';
import { isTooDeep } from './settings-file.js';

// The entry of `enabledPlugins` that switches a user's install of the mod on.

const ENTRY = ['enabledPlugins', USER_MOD_ID];

function entryIn(text: string): Node | undefined {
  return text.includes(USER_MOD_ID) && !isTooDeep(text) ? jsonNodeAt(text, ENTRY) : undefined;
}

function replaceValue(text: string, { offset, length }: Node, value: string): string {
  return text.slice(0, offset) + value + text.slice(offset + length);
}

export function enablesMod(text: string): boolean {
  return entryIn(text)?.value === true;
}

/** Records in the receipt what `withoutMod` needs to restore the text. */
export function withMod(text: string, receipt: InstallReceipt): string {
  const entry = entryIn(text);
  if (entry?.value === true) return text;
  if (entry) return replaceValue(text, entry, 'true');
  if (jsonNodeAt(text, ['enabledPlugins']))
    return appendToContainer(text, ['enabledPlugins'], receipt.empties, true, USER_MOD_ID);
  return appendToContainer(text, [], receipt.empties, { [USER_MOD_ID]: true }, 'enabledPlugins');
}

/** Removes the entry, or gives it the value that it had before `init`. */
export function withoutMod(text: string, { empties, hadModOff }: InstallReceipt): string {
  const entry = entryIn(text);
  if (!entry) return text;
  return hadModOff ? replaceValue(text, entry, 'false') : removeAndPrune(text, ENTRY, empties);
}

export function disablesMod(text: string): boolean {
  return entryIn(text)?.value === false;
}
