import { addIfNew } from '../../base/collections.js';
import { diskSpelling, hasOtherSpellings, localSpellingDisk, type SpellingDisk } from '../../base/disk-spelling.js';
import { isOnOtherShare } from '../../base/network-share.js';
import { orUndefined } from '../../base/or-undefined.js';
import { foldersDownTo, isSamePath, normalPath, pathModuleFor, relativeIfInside } from '../../base/paths.js';
import { mapPaths } from './path-fields.js';

// Claude Code reports a path as it was given: by the editor that started it, by the model, or in an import. This turns
// those paths into the ones that the loader has for the same files, so that the two can be compared on any machine.

/** Captures the folder in which Claude Code looked for a file that loads without an import. */
const SEARCHED_FOLDER =
  /^(.*?)[\\/](?:(?:\.claude[\\/])?(?:CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md|\.claude[\\/](?:rules|skills)[\\/].*)$/s;
/** In these kinds of observation, and in these fields of any kind, a path can name any file or folder. */
const KINDS_WITH_ANY_FILE = ['request', 'mention', 'place'];
const FIELDS_WITH_ANY_FILE = ['trigger', 'reads'];

/** Spells the paths of one session. It remembers what the disk said, so use it for one pass only. */
export class PathSpeller {
  private readonly known = new Map<string, string>();
  /** The folders whose spelling came from the start of the session or from a tool call, and not from an import. */
  private readonly givenFolders = new Set<string>();
  private start?: { spelled: string; real: string };

  /** @param startFolder The folder that the session started in, as Claude Code spells it. */
  constructor(
    private readonly startFolder: string,
    private readonly home: string,
    private readonly disk: SpellingDisk = localSpellingDisk,
  ) {
    if (hasOtherSpellings(disk)) this.addGivenFolder(startFolder);
  }

  /** Any file or folder, as the disk spells it. */
  file(path: string): string {
    if (!hasOtherSpellings(this.disk)) return path;
    if (isOnOtherShare(path, [this.startFolder, this.home], this.disk.platform)) return normalPath(path);
    const spelled = diskSpelling(path, this.disk, this.known);
    this.start ??= this.resolveStart();
    const rest = relativeIfInside(this.start.spelled, spelled);
    return rest === undefined ? spelled : pathModuleFor(spelled).join(this.start.real, rest);
  }

  /**
   * An instruction file or a definition. Only the folder from which it was found is respelled. The rest stays as Claude
   * Code asked for it, such as `CLAUDE.md` or the text of an import, because the loader and manifests name it so too.
   */
  instructionFile(path: string): string {
    if (!hasOtherSpellings(this.disk)) return path;
    const normal = normalPath(path);
    const { isAbsolute, basename, dirname, join, parse } = pathModuleFor(normal);
    if (!isAbsolute(normal)) return path;
    const searched = SEARCHED_FOLDER.exec(normal)?.[1];
    if (searched) this.addGivenFolder(searched);
    const isGiven = (folder: string): boolean => this.givenFolders.has(folder) || basename(folder).includes('~');
    const folder = foldersDownTo(dirname(normal)).findLast(isGiven) ?? parse(normal).root;
    return join(this.file(folder), normal.slice(folder.length));
  }

  /** Notes a file whose use loaded instructions, since their paths start as its own does. */
  addTrigger(path: string): void {
    if (hasOtherSpellings(this.disk)) this.addGivenFolder(pathModuleFor(path).dirname(path));
  }

  observation<T extends { kind: string; trigger?: string }>(observation: T): T {
    if (!hasOtherSpellings(this.disk)) return observation;
    if (observation.trigger) this.addTrigger(observation.trigger);
    const namesAnyFile = KINDS_WITH_ANY_FILE.includes(observation.kind);
    return mapPaths(observation, (path, field) =>
      namesAnyFile || FIELDS_WITH_ANY_FILE.includes(field) ? this.file(path) : this.instructionFile(path),
    );
  }

  private addGivenFolder(folder: string): void {
    for (const each of foldersDownTo(normalPath(folder)).reverse()) if (!addIfNew(this.givenFolders, each)) return;
  }

  /** Only on Windows can a process's current folder have a link in its path. Hooks work with the real path. */
  private resolveStart(): { spelled: string; real: string } {
    const { disk, startFolder } = this;
    const spelled = diskSpelling(startFolder, disk, this.known);
    const mayHaveLink = disk.platform === 'win32' && !isSamePath(startFolder, this.home);
    return { spelled, real: (mayHaveLink && orUndefined(() => disk.realPath(spelled))) || spelled };
  }
}
