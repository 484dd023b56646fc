import { join } from 'node:path';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { foldersDownTo, isInside, isSamePath } from '../../base/paths.js';
import type { InstructionNode } from '../../loader/load-pass.js';
import { fileStem, isMainFile, isMarkdown, type LaunchPart, sharedLaunchFiles } from '../analysis/parts.js';
import { type Section, sectionsOf } from '../analysis/sections.js';
import type { Project } from '../project.js';
import type { MoveSuggestion, SuggestedKind } from './advice/types.js';
import { destinationPath, type MoveKind, sharedDocsFolder } from './destinations.js';
import { fileNameFor, slugify } from './headings.js';
import { ambiguousHeading, type Locate, sectionsNamed, splitTarget } from './named-text.js';
import { pointerDestination } from './wording.js';

export interface MoveRequest {
  /** `FILE`, `FILE#Heading`, `FILE#Heading:LINE` or a rank. */
  target: string;
  to?: SuggestedKind;
  paths?: string[];
  name?: string;
}

/** A target that has left the launch already, and the file that holds its text. */
interface AlreadyMoved {
  holder: string;
}

type MoveTarget = LaunchPart | AlreadyMoved;

const SEE_RANKING = '"briefed trim --all" lists what can move.';

/** The files outside the launch that an earlier run of this move could have created, each with its name. */
function earlierDestinations(project: Project, { to, name: chosen }: MoveRequest): { name: string; path: string }[] {
  const { cwd, root, files } = project.context;
  const filesIn = (folder: string, kind: MoveKind, base: string): { name: string; path: string }[] =>
    (to && to !== kind ? [] : files.list(folder)).map(({ name }) =>
      kind === 'skill'
        ? { name, path: destinationPath(base, kind, name) }
        : { name: fileStem(name), path: join(folder, name) },
    );
  return foldersDownTo(cwd)
    .filter((folder) => isInside(folder, root))
    .flatMap((base) => [
      ...filesIn(join(base, '.claude', 'rules'), 'rule', base),
      ...filesIn(join(base, '.claude', 'skills'), 'skill', base),
      ...filesIn(join(base, '.claude', 'docs'), 'pointer', base),
      ...filesIn(sharedDocsFolder(base), 'pointer', base),
    ])
    .filter(({ name, path }) => (chosen ?? name) === name && files.isFile(path) && !project.loadsAtLaunch(path));
}

/** A heading in a file. `node` is absent when the file does not load at launch. */
type SectionTarget = { path: string; node?: InstructionNode; heading: string };

function findSection(project: Project, move: MoveRequest, { path, node, heading }: SectionTarget): MoveTarget {
  const present = node && isMarkdown(node.path) ? sectionsOf(node.document) : [];
  const holders = new Map<Section, string>();
  for (const earlier of earlierDestinations(project, move)) {
    const document = project.context.document(earlier.path);
    const [title] = document ? sectionsOf(document) : [];
    if (title) holders.set(title, earlier.path);
  }
  // Moved sections take part in the search. After "API" has moved, repeating the command must not move "API errors".
  const named = sectionsNamed([...present, ...holders.keys()], heading);
  const found = named.filter((section) => !holders.has(section));
  if (node && found.length === 1) return { node, section: found[0] };
  if (found.length > 1) throw ambiguousHeading(project.show(path), found);
  const [moved] = [...named, ...sectionsNamed([...holders.keys()], heading.replace(/:\d+$/, ''))];
  const holder = moved && holders.get(moved);
  if (holder) return { holder };
  const reason = node ? `has no heading "${heading}"` : 'does not load at launch';
  throw invalidArgument(`${project.show(path)} ${reason}. ${SEE_RANKING}`);
}

function findFile(project: Project, move: MoveRequest, path: string, node?: InstructionNode): MoveTarget {
  const name = project.show(path);
  if (node && isMainFile(node))
    throw new BriefedError('refused', `${name} cannot move as a whole. Name a section, as in '${name}#Heading'.`);
  if (node) return { node };
  if (project.files.isFile(path)) return { holder: path };
  const names = move.name ? [move.name] : [slugify(fileStem(path)), fileNameFor(fileStem(path))];
  // The earlier move added a number if the name was taken.
  const earlier = earlierDestinations(project, move).findLast(
    (each) => names.includes(each.name) || names.includes(each.name.replace(/-\d$/, '')),
  );
  if (earlier) return { holder: earlier.path };
  throw new BriefedError('not-found', `There is no file ${name}. ${SEE_RANKING}`);
}

/** Finds the part that a move names. A number is a position in `ranking`. */
export function findMoveTarget(
  project: Project,
  move: MoveRequest,
  ranking: MoveSuggestion[],
  locate?: Locate,
): MoveTarget {
  const { target } = move;
  if (/^\d+$/.test(target)) {
    const part = ranking[Number(target) - 1]?.part;
    if (part) return part;
    throw new BriefedError('not-found', `There is no rank ${target}: "briefed trim --all" lists ${ranking.length}.`);
  }
  const { path, heading } = splitTarget(project, target, locate);
  const node = sharedLaunchFiles(project).find((each) =>
    isSamePath(each.node.realPath, project.files.realPath(path)),
  )?.node;
  if (!node && project.loadsAtLaunch(path))
    throw new BriefedError(
      'refused',
      `${project.show(path)} is not one of the repository's shared files. Move its text by hand.`,
    );
  const found =
    heading === undefined ? findFile(project, move, path, node) : findSection(project, move, { path, node, heading });
  const holder = 'node' in found && pointerDestination(project, found);
  return holder ? { holder } : found;
}
