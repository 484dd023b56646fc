import type { HomeLinks } from '../../../base/home-links.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { isInside, isWindowsPath, normalPath } from '../../../base/paths.js';
import type { Observation } from '../observation.js';
import { mapPaths, mapStrings, PATH_FIELDS } from '../path-fields.js';
import { sha256Of, type TextLookup } from '../texts.js';

// Ledger entries use `~` for the home folder. The folder's real path is stored as a text that never leaves its machine.

export interface HomeFolder extends HomeLinks {
  home: string;
}

/**
 * How an entry spells each folder, and how it is shown where its path is not known. The real paths of a linked home
 * have their own spellings, so that their machine can restore every path exactly.
 */
const SPELLINGS = [
  { folder: 'home', stored: '~', shown: '~' },
  { folder: 'realHome', stored: '~real', shown: '~' },
  { folder: 'realClaudeDir', stored: '~claude', shown: '~/.claude' },
] as const;

/** In a report, these fields are never changed. Any other string may be a path. */
const VERBATIM_FIELDS = new Set(['project', 'projects', 'text', 'diff']);

type Replacement = [folder: string, replacement: string];

function replaceFolder(path: string, replacements: Replacement[]): string {
  const found = replacements.find(([folder]) => isInside(path, folder));
  return found ? found[1] + normalPath(path).slice(normalPath(found[0]).length) : path;
}

/** Matches a folder that is followed by a separator. A Windows folder is matched in any case and with either separator. */
function folderPattern(folder: string): RegExp {
  const literal = normalPath(folder).replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  if (!isWindowsPath(folder)) return new RegExp(`${literal}(?=/)`, 'g');
  return new RegExp(`${literal.replaceAll('\\\\', '[\\\\/]')}(?=[\\\\/])`, 'gi');
}

/** Replaces the folders in the paths that a sentence names. */
function replaceInSentence(sentence: string, replacements: Replacement[]): string {
  return replacements.reduce((text, [folder, short]) => text.replace(folderPattern(folder), short), sentence);
}

/** A `~/.claude` that leads to another place in the home folder needs no spelling of its own. */
function withNeededLinks({ home, realHome, realClaudeDir }: HomeFolder): HomeFolder {
  const isCovered = [home, realHome].some((folder) => isInside(realClaudeDir ?? '', folder));
  return { home, realHome, realClaudeDir: isCovered ? undefined : realClaudeDir };
}

/** The longest folder comes first, because one folder can be inside another. */
function abbreviationsOf(home: HomeFolder, spelling: 'stored' | 'shown'): Replacement[] {
  const folders = withNeededLinks(home);
  return SPELLINGS.map((each): Replacement => [folders[each.folder] ?? '', each[spelling]])
    .filter(([folder]) => /^[^~].*[^\\/]$/s.test(folder))
    .sort(([a], [b]) => b.length - a.length);
}

/** The text that `homeSha256` names: the folder's path, or a JSON object if it has links. */
export function homeText(home: HomeFolder): string {
  const folders = withNeededLinks(home);
  return folders.realHome || folders.realClaudeDir ? JSON.stringify(folders) : folders.home;
}

function parseHomeText(text: string): HomeFolder {
  const { home, realHome, realClaudeDir } = orUndefined(() => JSON.parse(text)) ?? {};
  const isJson = [home, realHome ?? '', realClaudeDir ?? ''].every((each) => typeof each === 'string');
  return isJson ? { home, realHome, realClaudeDir } : { home: text };
}

/** The observation with `~` for the home folder. One that names no path there is returned as it is. */
export function abbreviateHome<T extends Observation>(observation: T, home: string, links: HomeLinks = {}): T {
  if (observation.homeSha256) return observation;
  const folders = { ...links, home };
  const abbreviations = abbreviationsOf(folders, 'stored');
  let isChanged = false;
  const abbreviated = mapStrings(observation, (text, field) => {
    let short = text;
    if (PATH_FIELDS.has(field)) short = replaceFolder(text, abbreviations);
    else if (field === 'note') short = replaceInSentence(text, abbreviationsOf(folders, 'shown'));
    isChanged ||= short !== text;
    return short;
  });
  return isChanged ? { ...abbreviated, homeSha256: sha256Of(homeText(folders)) } : observation;
}

/** A report or an output's record with `~` for the home folder, for readers on other machines. */
export function hideHome<T>(report: T, home: HomeFolder): T {
  const abbreviations = abbreviationsOf(home, 'shown');
  return mapStrings(report, (text, field) => {
    if (VERBATIM_FIELDS.has(field)) return text;
    return field === 'message' ? replaceInSentence(text, abbreviations) : replaceFolder(text, abbreviations);
  });
}

/** Recovers the home folder's text from its hash, by trying the folders of the observations' unabbreviated paths. */
export function findHome(observations: Observation[], homeSha256: string): string | undefined {
  const unabbreviated = observations.filter((observation) => !observation.homeSha256);
  const folders = new Set<string>();
  const addFolders = (path: string): string => {
    for (const { index } of path.matchAll(/[\\/]|$/g)) folders.add(path.slice(0, index));
    return path;
  };
  for (const observation of unabbreviated) mapPaths(observation, addFolders);
  // An earlier release did not abbreviate a Windows path that started with `c:` when the home folder had `C:`.
  mapPaths(observations, (path) => (/^[a-z]:/.test(path) ? addFolders(normalPath(path)) : path));
  // An earlier release did not record symlinks, so any folder may be the real path of the home folder.
  const homes = new Set(unabbreviated.flatMap((each) => (each.kind === 'place' ? [each.home] : [])));
  const linked = [...homes].flatMap((home) =>
    [...folders].flatMap((real) => [homeText({ home, realHome: real }), homeText({ home, realClaudeDir: real })]),
  );
  return [...folders, ...linked].find((text) => sha256Of(text) === homeSha256);
}

/** Expands an abbreviated path if the home folder is known. Otherwise it returns the path with `~` and slashes. */
export function restorePath(path: string, home: HomeFolder | undefined): string {
  if (!path.startsWith('~')) return path;
  const replacements = SPELLINGS.map(({ folder, stored, shown }): Replacement => [stored, home?.[folder] ?? shown]);
  const isWindows = !home && /^~\w*\\/.test(path);
  return replaceFolder(isWindows ? path.replaceAll('\\', '/') : path, replacements);
}

/** Applies `restorePath` to every path of the observations. */
export function restoreHome(observations: Observation[], textOf: TextLookup): Observation[] {
  const homes = new Map<string, HomeFolder>();
  for (const sha256 of new Set(observations.flatMap(({ homeSha256 }) => homeSha256 ?? []))) {
    const text = textOf(sha256) ?? findHome(observations, sha256);
    if (text) homes.set(sha256, parseHomeText(text));
  }
  return observations.map((observation) => {
    if (!observation.homeSha256) return observation;
    const { homeSha256, ...rest } = observation;
    return mapPaths(rest as Observation, (path) => restorePath(path, homes.get(homeSha256)));
  });
}
