import { addIfNew } from '../../../base/collections.js';
import { pathModuleFor } from '../../../base/paths.js';
import { possibleDeliveredTexts } from '../../../loader/delivery.js';
import { TextAnalyser } from '../derive/text-info.js';
import { manifestId } from '../manifest-item.js';
import type { Observation, ObservationItem, ObservationOf, TextInfo } from '../observation.js';
import type { RecordedScope } from '../session.js';
import { TextCollector, type TextLookup, textsNamedBy } from '../texts.js';
import { type ClassifyOptions, classifyTexts, personalSources, type TextClass } from './classify.js';
import { localDisk, type SessionDisk } from './disk.js';
import { abbreviateHome, type HomeFolder, homeText } from './home.js';
import { redactItem, withTextInfo } from './redact.js';

// Prepares items for a ledger. An item without its text keeps enough facts to give the same costs and verdicts.

/** Looks in the whole batch, because an item may omit a text that an earlier item holds. */
function textLookupFor(items: ObservationItem[]): TextLookup {
  const texts = new Map(items.flatMap((item) => Object.entries(item.texts ?? {})));
  return (sha256) => texts.get(sha256);
}

function withOwnTexts(items: ObservationItem[]): ObservationItem[] {
  const textOf = textLookupFor(items);
  return items.map((item) => {
    const named = textsNamedBy(item.observation).map((sha256) => [sha256, textOf(sha256)]);
    return { ...item, texts: Object.fromEntries(named.filter(([, text]) => text !== undefined)) };
  });
}

/** Adds the hashes that let an audit recognise each delivered form of a personal file without having its text. */
function describeSources(item: ObservationItem, manifest: ObservationOf<'manifest'>, home = '~'): ObservationItem {
  const textOf: TextLookup = (sha256) => item.texts?.[sha256];
  const described = personalSources(manifest, textOf).flatMap(({ sha256, name }): TextInfo[] => {
    const source = textOf(sha256);
    if (source === undefined) return [];
    const path = name.startsWith('~/') ? pathModuleFor(home).join(home, name.slice(2)) : name;
    const texts = new TextCollector();
    const renderings = new Set([...possibleDeliveredTexts(source, path)].map((text) => texts.addDelivered(text)));
    return [{ sha256, bytes: Buffer.byteLength(source), renderings: [...renderings].sort() }];
  });
  return withTextInfo(item, described);
}

/** Updates a manifest's id after its `textInfo` has changed, because the id holds a hash of that field too. */
function withManifestId(item: ObservationItem, before: ObservationItem): ObservationItem {
  if (item.observation.kind !== 'manifest' || before.observation.kind !== 'manifest') return item;
  return { ...item, id: before.id.replace(manifestId(before.observation), manifestId(item.observation)) };
}

/** Hides credentials and the home folder's path. `home` is undefined when the session's home folder is not known. */
function redactAndAbbreviate(given: ObservationItem, home?: HomeFolder, disk?: SessionDisk): ObservationItem {
  let item = redactItem(given, disk?.readFile);
  if (item.observation.kind === 'manifest')
    item = withManifestId(describeSources(item, item.observation, home?.home), given);
  if (!home) return item;
  const observation = abbreviateHome(item.observation, home.home, home);
  if (observation === item.observation) return item;
  return { id: item.id, observation, texts: { ...item.texts, [observation.homeSha256 as string]: homeText(home) } };
}

/** Reads the symlinks from disk if the `place` observation lacks them, as those of an earlier release do. */
function withHomeLinks({ home, realHome, realClaudeDir }: HomeFolder, disk?: SessionDisk): HomeFolder {
  const links = disk?.homeLinks?.(home);
  return { home, realHome: realHome ?? links?.realHome, realClaudeDir: realClaudeDir ?? links?.realClaudeDir };
}

/** Keeps every text except credentials. Paths use `~` here too, because an exported bundle holds the same entries. */
export function prepareForLocalLedger(items: ObservationItem[], home: string): ObservationItem[] {
  const linked = withHomeLinks({ home }, localDisk);
  return withOwnTexts(items).map((item) => redactAndAbbreviate(item, linked, localDisk));
}

/** The size of a text that is left out. Only a delivered instruction file needs its tokens added. */
function describeOmittedText(observation: Observation, sha256: string, text: string, analyser: TextAnalyser): TextInfo {
  const size = { sha256, bytes: Buffer.byteLength(text) };
  const isSentByGate =
    observation.kind === 'gate' && observation.files.some((file) => file.kind === 'file' && file.sentSha256 === sha256);
  if (!isSentByGate && ['manifest', 'governed', 'inventory', 'gate', 'context'].includes(observation.kind)) return size;
  return { ...size, ...analyser.tokenFigures(sha256) };
}

export interface SharingOptions extends Pick<ClassifyOptions, 'mayBeKeptBack'> {
  /** The places of sessions whose `place` may not be among the items. */
  places: ObservationOf<'place'>[];
  /** The scope of each file that an earlier batch delivered. */
  scopes?: Map<string, RecordedScope>;
  /** This machine's home folder and disk, when it is the one where the sessions ran. */
  home?: string;
  disk?: SessionDisk;
  /** True when the organisation's managed policy asks for personal text. */
  includesPersonal?: boolean;
}

/** Keeps the texts of the project and the organisation. Every other text is replaced by its hash and size. */
export function forCollector(
  given: ObservationItem[],
  { places, scopes, mayBeKeptBack, home, disk, includesPersonal }: SharingOptions,
): ObservationItem[] {
  const ownPlaces = given.flatMap(({ observation }) => (observation.kind === 'place' ? [observation] : []));
  const homes = new Map([...places, ...ownPlaces].map((place) => [place.session, withHomeLinks(place, disk)]));
  const ownHome = home === undefined ? undefined : withHomeLinks({ home }, disk);
  const items = withOwnTexts(given).map((item) =>
    redactAndAbbreviate(item, homes.get(item.observation.session) ?? ownHome, disk),
  );
  const textOf = textLookupFor(items);
  const observations = [...items.map(({ observation }) => observation), ...places];
  const classes = classifyTexts(observations, textOf, { realPath: disk?.realPath, scopes, mayBeKeptBack });
  const sharedClasses: (TextClass | undefined)[] = includesPersonal
    ? ['shareable', 'personal', 'unseen']
    : ['shareable'];
  const analyser = new TextAnalyser(textOf);
  const alreadySent = new Set<string>();

  return items.map((item) => {
    const { observation } = item;
    const texts: Record<string, string> = {};
    const sizes: TextInfo[] = [];
    for (const [sha256, text] of Object.entries(item.texts ?? {})) {
      if (sha256 === observation.homeSha256) continue;
      const isFirstInSession = addIfNew(alreadySent, `${observation.session} ${sha256}`);
      if (!sharedClasses.includes(classes.get(sha256)))
        sizes.push(describeOmittedText(observation, sha256, text, analyser));
      else if (isFirstInSession || observation.kind === 'manifest') texts[sha256] = text;
    }
    return withManifestId(withTextInfo(item, sizes, texts), item);
  });
}
