import * as v from 'valibot';
import { groupBy } from '../../../base/collections.js';
import { isInside, pathBelow, pathKey } from '../../../base/paths.js';
import type { Observation, ObservationOf, SentFile } from '../observation.js';
import type { RecordedScope } from '../session.js';
import { fileTextsOf, isStoredText, type TextLookup, textsNamedBy } from '../texts.js';
import { holdsCredentials } from './credentials.js';
import { restoreHome } from './home.js';

/**
 * - `shareable`: the project's and the organisation's instructions, and manifests with their signatures.
 * - `unseen`: a text of the project or the organisation that no record shows to be approved or to have reached the model.
 * - `home`: the path of a home folder, for which entries have `~`.
 * - `personal`: the user's files, `CLAUDE.local.md`, auto memory and any file outside the project.
 * - `credential`: a text with values that can be credentials. Only an earlier release stored these.
 *
 * Only `shareable` texts leave their machine.
 */
export type TextClass = 'shareable' | 'unseen' | 'home' | 'personal' | 'credential';

type ClassifiedText = [sha256: string, textClass: TextClass];

/** A text that belongs to several classes gets the one that comes first here. */
const PRECEDENCE: TextClass[] = ['credential', 'shareable', 'home', 'personal', 'unseen'];
const PERSONAL_SCOPES = ['User', 'Local', 'AutoMem'];
/** Case is ignored on every platform, because a path does not show whether its volume ignores case. */
const LOCAL_FILE = /(?:^|[\\/])(?:CLAUDE\.local\.md|settings\.local\.json)$/i;
const SETTINGS_FILE = /\.json$/;

/** A text of a file, as one record shows it. */
export interface ShownFile {
  record: Observation;
  path: string;
  sha256: string;
  text?: string;
}

export interface ClassifyOptions {
  /** Resolves links, on the machine where the session ran. A link in the project can lead to a file outside it. */
  realPath?(path: string): string;
  /** The scopes of files that were delivered before these observations, by path. */
  scopes?: Map<string, RecordedScope>;
  /** Whether the gate may have kept a text from the model, even if these observations have no record of that. */
  mayBeKeptBack?(file: ShownFile): boolean;
}

/** The fields of a manifest that show whether a file is personal. */
const MANIFEST_FILES_SCHEMA = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    files: v.array(
      v.object({
        path: v.string(),
        sha256: v.string(),
        named: v.optional(v.boolean()),
        routes: v.array(v.object({ scope: v.string() })),
      }),
    ),
  }),
);

/**
 * The personal files of a manifest: every file of a user's manifest, and a `CLAUDE.local.md` that a project lists. A
 * file that was approved by name is personal too, because it can be a symlink that leaves the project.
 */
export function personalSources(
  manifest: ObservationOf<'manifest'>,
  textOf: TextLookup,
): { sha256: string; name: string }[] {
  const listed = v.safeParse(MANIFEST_FILES_SCHEMA, textOf(manifest.sha256));
  const entries = new Map(listed.success ? listed.output.files.map((entry) => [entry.sha256, entry]) : []);
  return manifest.sources.flatMap((sha256) => {
    const { path = '', named, routes = [] } = entries.get(sha256) ?? {};
    const isPersonal = routes.length > 0 && routes.every(({ scope }) => PERSONAL_SCOPES.includes(scope));
    return isPersonal || named || manifest.scope === 'user' ? [{ sha256, name: path }] : [];
  });
}

function classifyManifest(manifest: ObservationOf<'manifest'>, textOf: TextLookup): ClassifiedText[] {
  const personal = new Set(personalSources(manifest, textOf).map(({ sha256 }) => sha256));
  return fileTextsOf(manifest).map((sha256) => [sha256, personal.has(sha256) ? 'personal' : 'shareable']);
}

/** `~/.claude` never belongs to a project. Nor does the home folder, even if it is the project's root or lies inside it. */
function isProjectFile(path: string, { root, home }: { root: string; home: string }): boolean {
  if (pathBelow(root, path) === undefined) return false;
  const inHome = pathBelow(home, path);
  return inHome === undefined || (pathBelow(home, root) !== undefined && !/^\.claude\//i.test(inHome));
}

/** The files that the observations show being sent to the model. */
export function deliveredFiles(observations: Observation[]): SentFile[] {
  return observations.flatMap((each) => (each.kind !== 'gate' && 'files' in each && each.files) || []);
}

function classifySession(observations: Observation[], textOf: TextLookup, options: ClassifyOptions): ClassifiedText[] {
  const { realPath = (path: string): string => path } = options;
  const place = observations.find((each) => each.kind === 'place');
  const bases = place && { root: realPath(place.root), home: realPath(place.home) };
  const managedDir = observations.find((each) => each.kind === 'governed')?.managedDir;
  const scopes = new Map(deliveredFiles(observations).map(({ path, scope }) => [pathKey(path), scope]));
  const earlierScopes = new Map([...(options.scopes ?? [])].map(([path, scope]) => [pathKey(path), scope]));
  const refused = new Set(
    observations.flatMap((each) => (each.kind === 'gate' && each.action === 'refused' ? textsNamedBy(each) : [])),
  );
  // Claude Code 2.1.300 writes a text to the transcript even if the gate kept it back.
  const keptBack = new Set(
    observations.flatMap((each) => (each.kind === 'gate' ? each.files.map(({ offeredSha256 }) => offeredSha256) : [])),
  );
  const rewrittenPaths = new Set(
    observations.flatMap((each) =>
      each.kind === 'gate' ? each.files.flatMap(({ path, offeredSha256 }) => (offeredSha256 ? pathKey(path) : [])) : [],
    ),
  );

  const scopeOf = (path: string): string | undefined => scopes.get(pathKey(path)) ?? earlierScopes.get(pathKey(path));
  const isPersonal = (path: string, scope = scopeOf(path)): boolean => {
    if (scope === 'Managed' || (!scope && managedDir && isInside(path, managedDir))) return false;
    if (PERSONAL_SCOPES.includes(scope ?? '') || LOCAL_FILE.test(path)) return true;
    // An import can reach a local file under another name, through a link or a Windows short name.
    const real = realPath(path);
    return !bases || LOCAL_FILE.test(real) || !isProjectFile(real, bases);
  };

  return observations.flatMap((each): ClassifiedText[] => {
    const classify = (
      sha256: string | undefined,
      path: string,
      isSeen: boolean,
      scope?: RecordedScope,
    ): ClassifiedText[] => {
      if (!sha256) return [];
      if (isPersonal(path, scope)) return [[sha256, 'personal']];
      const file = { record: each, path, sha256, text: textOf(sha256) };
      return [[sha256, isSeen && !keptBack.has(sha256) && !options.mayBeKeptBack?.(file) ? 'shareable' : 'unseen']];
    };
    switch (each.kind) {
      case 'event': {
        // Claude Code reports a launch file before the gate refuses the prompt that would have sent it.
        const { path = '', scope, sourceSha256 } = each;
        const isSent = scopes.has(pathKey(path)) && !rewrittenPaths.has(pathKey(path));
        return classify(sourceSha256, path, isSent && !refused.has(sourceSha256 ?? ''), scope);
      }
      case 'delivery':
        return each.files.flatMap(({ path, scope, sha256, sourceSha256 }) =>
          [sha256, sourceSha256].flatMap((hash) => classify(hash, path, true, scope)),
        );
      case 'context':
        // A text of unknown origin may be the user's own, so it counts as personal. So does an agent's memory.
        return each.entries.flatMap((entry) =>
          entry.path && entry.kind !== 'auto-memory' && isStoredText(entry, each.agent)
            ? classify(entry.sha256, entry.path, true, entry.scope)
            : [],
        );
      case 'governed':
      case 'inventory':
        return (each.definitions ?? []).flatMap(({ path, scope, sourceSha256 }) =>
          classify(sourceSha256, path, SETTINGS_FILE.test(path), scope),
        );
      case 'gate':
        // As for a transcript's texts, one of unknown origin and an agent's memory count as personal.
        return each.files.flatMap((file) => {
          const { path, kind, scope = scopeOf(path) } = file;
          if (!path || kind === 'auto-memory') return [];
          // A file in the project may be one that `CLAUDE.local.md` imports, which only its scope shows.
          const isSent = (sha256: string): boolean => sha256 === file.sentSha256 && scope !== undefined;
          return fileTextsOf({ ...each, files: [file] }).flatMap((hash) => classify(hash, path, isSent(hash), scope));
        });
      case 'change-note':
        // Without its file's scope, the note may be about a file in the project that `CLAUDE.local.md` imports.
        return classify(each.sha256, each.path, scopeOf(each.path) !== undefined);
      default:
        return deliveredFiles([each]).flatMap(({ path, scope, sha256 }) => classify(sha256, path, true, scope));
    }
  });
}

/**
 * The class of every text that the observations name. Give each session's `place` too: without it, no file of that
 * session is known to be the project's.
 * @param textOf Gives a stored text. Manifests and credentials are told by their content.
 */
export function classifyTexts(
  observations: Observation[],
  textOf: TextLookup,
  options: ClassifyOptions = {},
): Map<string, TextClass> {
  const classes = new Map<string, TextClass>();
  const add = ([sha256, textClass]: ClassifiedText): void => {
    const known = classes.get(sha256);
    if (!known || PRECEDENCE.indexOf(textClass) < PRECEDENCE.indexOf(known)) classes.set(sha256, textClass);
  };
  for (const observation of observations) {
    if (observation.homeSha256) add([observation.homeSha256, 'home']);
    if (observation.kind === 'manifest') classifyManifest(observation, textOf).forEach(add);
  }
  const ofSessions = observations.filter(({ kind }) => kind !== 'manifest');
  for (const own of groupBy(ofSessions, ({ session }) => session).values())
    classifySession(restoreHome(own, textOf), textOf, options).forEach(add);
  for (const { sha256, redacted } of observations.flatMap(({ textInfo }) => textInfo ?? []))
    if (redacted) add([redacted, classes.get(sha256) ?? 'personal']);
  for (const sha256 of new Set(observations.flatMap(textsNamedBy))) {
    if (holdsCredentials(textOf(sha256) ?? '')) add([sha256, 'credential']);
    else if (!classes.has(sha256)) add([sha256, 'personal']);
  }
  return classes;
}
