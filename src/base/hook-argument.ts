import { readFileSync } from 'node:fs';

// The launchers include this file, so it uses nothing newer than Node 12.

/** An argument of the hook's entry. The mod gives its helper the same ones, which hold for the whole session. */
export function hookArgument(name: string): string | undefined {
  const index = process.argv.indexOf(`--${name}`, 2);
  return index < 0 ? undefined : process.argv[index + 1];
}

/** The event's JSON. Standard input can be read only once, and a launcher and its hook are separate bundles. */
export function readHookInput(): string {
  const shared = globalThis as { briefedHookInput?: string };
  shared.briefedHookInput ??= readFileSync(0, 'utf8');
  return shared.briefedHookInput;
}
