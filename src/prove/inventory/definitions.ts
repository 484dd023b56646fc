import { dirname, join } from 'node:path';
import { unique } from '../../base/collections.js';
import type { Machine } from '../../loader/host.js';
import { LaunchContext, type LaunchOptions } from '../../loader/launch-context.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import { installedPlugins, launchDefinitions } from '../approval/definitions/find.js';
import { agentMemoryIn } from '../approval/definitions/folder.js';
import { type DefinitionFile, isHashOnly } from '../approval/definitions/kinds.js';
import { filesAt, installedPluginFiles, pinOf } from '../approval/definitions/plugins.js';
import { isCommitted } from '../approval/definitions/supplied.js';
import { sourceHash } from '../approval/renderings.js';
import { lastChangeInProject, lastChangeOf, lastChangeOfDefinition } from './change-times.js';

// A transcript gives the name of a skill or agent, but not its file. An inventory records which file has which name,
// and since when it has been unchanged. It can therefore be taken after the session.

export type InventoryDefinition = ObservationOf<'inventory'>['definitions'][number];

export interface DefinitionInventory {
  head: Pick<ObservationOf<'inventory'>, 'definitions' | 'unchangedSince'>;
  /** The sources of the project's definitions by hash, with credentials redacted. */
  body: Record<string, string>;
}

const MAX_NAME_LENGTH = 256;

function describe(definition: DefinitionFile, since: string | undefined): InventoryDefinition {
  const { path, scope, kind, source, installedPlugin: plugin } = definition;
  const names = definition.names?.filter((name) => name.length <= MAX_NAME_LENGTH);
  return { path, scope, kind, sourceSha256: sourceHash(source), since, names, plugin };
}

/** @param hasPins Also hash every file of each installed plugin. */
export function definitionInventory(
  machine: Machine,
  options: LaunchOptions,
  data: string,
  hasPins: boolean,
): DefinitionInventory {
  const context = new LaunchContext(machine, options);
  const plugins = installedPlugins(context);
  const own = launchDefinitions(context, data);
  const files = [
    ...own,
    ...agentMemoryIn(context, join(context.configDir, 'agent-memory'), 'AutoMem'),
    ...plugins.flatMap((plugin) => installedPluginFiles(context, plugin)),
  ];
  const pins = (hasPins ? plugins : []).map((plugin) => {
    const paths = filesAt(context, plugin.root);
    const folders = paths.map((path) => dirname(path)).filter((folder) => folder !== plugin.root);
    return describe(pinOf(context, plugin), lastChangeOf(context, unique([...paths, ...folders])));
  });
  const isLocalCommitted = own.some(
    ({ scope, kind, path }) => scope === 'Local' && kind === 'settings' && isCommitted(context, path),
  );
  const definitions = files.map(
    (file): InventoryDefinition => ({
      ...describe(file, lastChangeOfDefinition(context, file.path)),
      ...(file.scope === 'Local' && !isLocalCommitted && { untracked: true }),
    }),
  );
  const sources = own
    .filter(({ scope, kind }) => scope === 'Project' && !isHashOnly(kind))
    .map(({ source }) => [sourceHash(source), redactCredentials(source.replaceAll('\r\n', '\n'))]);
  return {
    head: {
      definitions: [...definitions, ...pins],
      unchangedSince: lastChangeInProject(context, own),
    },
    body: Object.fromEntries(sources),
  };
}
