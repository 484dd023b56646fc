import { isSourceKind, SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import type { GatedText } from './observation.js';
import { type Session, type SessionControl, sentPrompts } from './session.js';

// How the command line, `/briefed` and the dashboard describe the control that ran, and the texts that it kept back.

type Control = Omit<SessionControl, 'at'>;

export const NO_CONTROL = 'No record shows that a gate ran.';

const ROUTES = new Map([
  ['mod', 'through the mod'],
  ['hooks', 'through command hooks'],
  ['standby', 'through the standby hooks'],
]);

/** Such as "enforce through the mod". */
export function controlLabel({ acted, route }: Control): string {
  return `${acted === 'off' ? 'keep' : acted} ${ROUTES.get(route) ?? route}`;
}

export function controlSentence(control: Control): string {
  const { installed, acted, route, via, version } = control;
  const origin = `briefed ${version}, ${via} install`;
  if (acted === 'off') return `keep ran through the mod (${origin}).`;
  const cause = route === 'standby' ? 'the mod was not running' : 'the policy is stricter';
  const difference = installed === acted ? '' : ` It is installed as ${installed}, but ${cause}.`;
  return `The gate ran as ${controlLabel(control)} (${origin}).${difference}`;
}

/** The policy's `gate` is only the least strict mode that it allows, so it is not shown like a mode that ran. */
export function policyPhrase({ policy }: Control): string {
  if (!policy) return 'The policy is not on record.';
  const { gate, ...others } = policy;
  const settings = Object.entries(others).map(([name, value]) => `${name} ${value}`);
  const least = gate === 'warn' ? 'The policy allows any mode' : `The policy requires at least ${gate}`;
  return [gate && `${least}.`, settings.length > 0 && `Its other settings: ${settings.sort().join(', ')}.`]
    .filter(Boolean)
    .join(' ');
}

/** A file's path, or the kind and name of a text whose file is not known. */
export function gatedTextLabel(
  { path, kind = '', name }: Pick<GatedText, 'path' | 'kind' | 'name'>,
  showPath = (shown: string): string => shown,
): string {
  if (path) return showPath(path);
  return [SOURCE_KINDS[isSourceKind(kind) ? kind : 'unknown'].noun, name].filter(Boolean).join(' ');
}

export function countUngatedPrompts(session: Pick<Session, 'prompts'>): { prompts: number; ungated: number } {
  const sent = sentPrompts(session);
  return { prompts: sent.length, ungated: sent.filter(({ gated }) => !gated).length };
}
