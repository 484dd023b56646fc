import { homedir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { diskSpelling } from '../base/disk-spelling.js';
import { orUndefined } from '../base/or-undefined.js';
import { foldersDownTo, isInside, isSamePath, pathKey } from '../base/paths.js';
import { HostFiles } from '../loader/host-files.js';
import { diskHost } from '../loader/hosts/disk.js';
import { findRepository } from '../loader/repository.js';
import { LiveProject } from './live-project.js';

const INSTRUCTION_PATH = /[\\/](?:\.claude[\\/]|(?:CLAUDE|CLAUDE\.local|AGENTS)\.md$)/i;
const PROJECT_MARKERS = ['.claude', 'CLAUDE.md', 'AGENTS.md'];

/** A file or folder as the client names it, and where it really is. */
interface Place {
  path: string;
  realPath: string;
}

export interface OpenFile extends Place {
  document: TextDocument;
}

/** Undefined for anything but a file, such as an untitled buffer or a git revision. */
function placeOf(uri: string): Place | undefined {
  const parsed = orUndefined(() => URI.parse(uri));
  if (parsed?.scheme !== 'file') return undefined;
  const path = resolve(parsed.fsPath);
  return { path, realPath: diskSpelling(new HostFiles(diskHost).realPathSoFar(path)) };
}

/** For a file outside the workspace folders: its repository, or else the outermost folder above it with instructions. */
function guessProjectFolder(path: string): string | undefined {
  const files = new HostFiles(diskHost);
  // The home folder has a `.claude` too, and may be a repository, but it is too large to search unasked.
  const home = diskSpelling(files.realPathSoFar(homedir()));
  const candidates = foldersDownTo(dirname(path)).filter(
    (folder) => !isInside(home, folder) && !isInside(folder, join(home, '.claude')),
  );
  const root = findRepository(files, dirname(path))?.root;
  if (root !== undefined && candidates.includes(root)) return root;
  const hasMarker = (folder: string): boolean =>
    PROJECT_MARKERS.some((name) => isInside(path, join(folder, name)) || files.stat(join(folder, name)));
  return candidates.find(hasMarker);
}

/** The client's folders and open files, and a project for each folder. */
export class Workspace {
  private readonly folders = new Map<string, Place>();
  /** By URI. The file that was edited last comes last, so its text counts if a link opens one file twice. */
  private readonly openFiles = new Map<string, OpenFile>();
  private readonly guessedFolders = new Map<string, string | undefined>();
  private projectsByFolder = new Map<string, LiveProject>();

  /** Without `usesBuffers`, the checks read only the disk. */
  constructor(private readonly usesBuffers: boolean) {}

  /** Inner folders come first. */
  get projects(): LiveProject[] {
    return [...this.projectsByFolder.values()];
  }

  changeFolders(added: string[], removed: string[] = []): void {
    for (const uri of removed) this.folders.delete(pathKey(placeOf(uri)?.path ?? ''));
    for (const place of added.map(placeOf)) if (place) this.folders.set(pathKey(place.path), place);
    this.guessedFolders.clear();
    this.updateProjects();
  }

  /** Records a document that has been opened or edited. */
  setDocument(document: TextDocument): void {
    const place = placeOf(document.uri);
    this.openFiles.delete(document.uri);
    if (place) this.openFiles.set(document.uri, { ...place, document });
    this.updateProjects();
  }

  closeDocument(uri: string): void {
    this.openFiles.delete(uri);
    this.guessedFolders.delete(uri);
    this.updateProjects();
  }

  openFile(uri: string): OpenFile | undefined {
    return this.openFiles.get(uri);
  }

  /** The buffers that show a file, under any name. */
  buffersOf(realPath: string): OpenFile[] {
    return [...this.openFiles.values()].filter((file) => isSamePath(file.realPath, realPath));
  }

  /** The innermost project that holds a file, which need not be open, and the file's path in that project. */
  locate(uri: string): { live: LiveProject; path: string } | undefined {
    const place = placeOf(uri);
    if (!place) return undefined;
    const live = this.projects.find(({ folder }) => isInside(place.realPath, folder));
    return live && { live, path: place.realPath };
  }

  /** The URI under which the client knows a real path. It differs if a workspace folder is reached through a link. */
  uriOf(realPath: string): string {
    const open = this.buffersOf(realPath).at(-1);
    if (open) return open.document.uri;
    const folder = [...this.folders.values()].find((each) => isInside(realPath, each.realPath));
    return URI.file(folder ? join(folder.path, relative(folder.realPath, realPath)) : realPath).toString();
  }

  private guessedFolderOf({ document, realPath }: OpenFile): string[] {
    if ([...this.folders.values()].some((folder) => isInside(realPath, folder.realPath))) return [];
    // A look at a library's source must not start a check of the library.
    if (this.folders.size > 0 && !INSTRUCTION_PATH.test(realPath)) return [];
    if (!this.guessedFolders.has(document.uri)) this.guessedFolders.set(document.uri, guessProjectFolder(realPath));
    const folder = this.guessedFolders.get(document.uri);
    return folder === undefined ? [] : [folder];
  }

  private updateProjects(): void {
    const files = [...this.openFiles.values()];
    const folders = [...this.folders.values()]
      .map(({ realPath }) => realPath)
      .concat(files.flatMap((file) => this.guessedFolderOf(file)))
      .sort((a, b) => b.split(sep).length - a.split(sep).length);
    const earlier = this.projectsByFolder;
    this.projectsByFolder = new Map(folders.map((folder) => [folder, earlier.get(folder) ?? new LiveProject(folder)]));
    if (!this.usesBuffers) return;
    const buffers = new Map(files.map(({ realPath, document }) => [realPath, document.getText()]));
    for (const project of this.projects) project.setBuffers(buffers);
  }
}
