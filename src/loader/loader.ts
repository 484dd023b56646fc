import { uniqueBy } from '../base/collections.js';
import { pathKey } from '../base/paths.js';
import { mainAgentModel } from './agents/main-agent.js';
import type { ContextEntry } from './context/entry.js';
import { contextAtLaunch } from './context/launch.js';
import type { Definition } from './definitions.js';
import { type DeliveredFile, toLoadedFile } from './delivery.js';
import type { Machine } from './host.js';
import { loadLaunchFiles } from './launch.js';
import { LaunchContext, type LaunchOptions } from './launch-context.js';
import type { InstructionNode, LaunchFiles } from './load-pass.js';
import { collectNotes } from './notes.js';
import { type ProjectScan, scanProject } from './project-scan.js';
import { SimulatedSession } from './session.js';
import { launchSkills } from './skills/listing.js';
import type { LoaderNote, SkipCause, SkippedFile } from './types.js';

/** A file that loads, both as it was read from disk and as the model gets it. */
export interface LoadedInstruction {
  node: InstructionNode;
  file: DeliveredFile;
}

/** These causes concern one name of a file, so they are reported even if the file loads under another name. */
const REPORTED_EVEN_IF_LOADED = new Set<SkipCause>(['duplicate', 'wrong-name', 'wrong-place']);
/** An import that is skipped for one of these causes is not broken itself. */
const INHERITED_FROM_IMPORTER = new Set<SkipCause>([
  'hidden',
  'agents-md-off',
  'old-version',
  'source-off',
  'worktree',
  'duplicate',
]);

function once<T extends object>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}

/**
 * Predicts what one start of Claude Code loads on one machine. Every command gets its answers from a Loader. The launch
 * files are read at once, and everything else when it is first needed.
 */
export class Loader {
  readonly context: LaunchContext;
  readonly launch: LaunchFiles;
  readonly atLaunch: () => LoadedInstruction[] = once(() =>
    this.launch.nodes.map((node) => ({ node, file: toLoadedFile(this.context, node, false) })),
  );
  readonly scan: () => ProjectScan = once(() => scanProject(this.context, this.launch));
  readonly skills: () => Definition[] = once(() => launchSkills(this.context));
  /** Everything that the set-up adds to the main agent's first request, in the order sent. */
  readonly contextAtLaunch: () => ContextEntry[] = once(() =>
    contextAtLaunch(
      this.context,
      this.atLaunch().map(({ file }) => file),
    ),
  );
  /** One entry for each file and importing line, without the files that load by another route. */
  readonly skipped: () => SkippedFile[] = once(() => this.findSkipped());

  constructor(machine: Machine, options: LaunchOptions) {
    this.context = new LaunchContext(machine, options, mainAgentModel);
    this.launch = loadLaunchFiles(this.context);
  }

  /** Starts a session whose context holds `initial`, or by default all launch files. */
  session(initial?: InstructionNode[]): SimulatedSession {
    return new SimulatedSession(this.context, this.launch, initial);
  }

  /** Covers only the files that have been read so far, so call it last. */
  notes(): LoaderNote[] {
    return [...collectNotes(this.context, this.scan)];
  }

  private findSkipped(): SkippedFile[] {
    const { waiting, skipped } = this.scan();
    const atLaunch = new Set(this.launch.nodes.map(({ realPath }) => pathKey(realPath)));
    const onDemand = new Set(waiting.map(({ node }) => pathKey(node.realPath)));
    const reported = [...this.launch.skipped, ...skipped].filter(({ path, parent, cause }) => {
      if (REPORTED_EVEN_IF_LOADED.has(cause)) return true;
      const key = pathKey(this.context.files.realPath(path) ?? path);
      // A broken import is worth reporting if its target only loads later, on demand.
      const isBrokenImport = parent !== undefined && !INHERITED_FROM_IMPORTER.has(cause);
      return !atLaunch.has(key) && (isBrokenImport || !onDemand.has(key));
    });
    return uniqueBy(reported, ({ path, parent, line }) => [path, parent, line].join('\0'));
  }
}
