import { unique } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { canonicalProject, projectOfRemote } from '../../base/git/remote.js';
import { nearName } from '../../predict/analysis/near-names.js';
import type { Ledger } from '../ledger/ledger.js';

// Finds the recorded project or machine that a user named. An unknown name is an error, because it would select nothing.

const MAX_SUGGESTIONS = 5;

function lastPart(name: string): string {
  return name.replace(/[\\/]\.git$/, '').replace(/^.*[\\/]/, '');
}

function listNames(names: string[]): string {
  const more = names.length - MAX_SUGGESTIONS;
  return names.slice(0, MAX_SUGGESTIONS).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** A sentence with the known names that resemble `written`, or with any known names if none does. */
export function suggestNames(written: string, known: string[]): string {
  const wanted = lastPart(written).toLowerCase();
  const near = known.filter((name) => {
    const own = lastPart(name).toLowerCase();
    return own.includes(wanted) || nearName(wanted, [own], 3) !== undefined;
  });
  if (near.length > 0) return `Similar names: ${listNames(near)}.`;
  return known.length > 0 ? `Known names: ${listNames(known)}.` : 'None is recorded.';
}

/** The name of a machine that has, or had, an ingest token. Letter case matters only between names that differ in it. */
export async function findMachine({ store: { db } }: Ledger, written: string): Promise<string> {
  if (await db.selectFrom('owners').select('name').where('name', '=', written).limit(1).executeTakeFirst())
    return written;
  const tokens = await db.selectFrom('tokens').select('name').where('role', '=', 'ingest').orderBy('name').execute();
  const known = unique(tokens.map(({ name }) => name));
  if (known.includes(written)) return written;
  const [only, other] = known.filter((name) => name.toLowerCase() === written.toLowerCase());
  if (only && !other) return only;
  const advice = known.length > 0 ? suggestNames(written, known) : "Only a collector's ledger knows machines.";
  throw new BriefedError('not-found', `No machine is named "${written}". ${advice}`);
}

function plainName(written: string): string {
  return canonicalProject(written.toLowerCase().replace(/(?:\.git)?\/*$/, ''));
}

/** The names that a project may be recorded under, if `written` is its whole name or its remote URL. */
export function spellingsOfProject(written: string): string[] {
  return unique([canonicalProject(written), projectOfRemote(written) ?? plainName(written)]);
}

/**
 * The recorded spellings of the one project that `written` is the name or remote URL of. The end of a name, such as
 * `acme/app`, is enough if only one project has it.
 */
export function matchProjectName(written: string, known: string[]): string[] {
  const spellingsOf = (wanted: string): string[] => known.filter((name) => canonicalProject(name) === wanted);
  const whole = spellingsOfProject(written)
    .map(spellingsOf)
    .find(({ length }) => length > 0);
  if (whole) return whole;
  const ending = known.filter((name) =>
    name
      .toLowerCase()
      .replaceAll('\\', '/')
      .replace(/\/\.git$/, '')
      .endsWith(`/${plainName(written)}`),
  );
  if (unique(ending.map(canonicalProject)).length <= 1) return ending;
  throw new BriefedError(
    'invalid-argument',
    `Several projects are named "${written}". Give one of: ${listNames(ending)}.`,
  );
}
