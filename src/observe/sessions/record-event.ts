import { uniqueBy } from '../../base/collections.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { hookArgument } from '../../base/hook-argument.js';
import { claudeCodeVersionFromEnv, type HookCall, projectFolderFromEnv, spoolItems } from './hook-call.js';
import { toEventObservation } from './hook-event.js';
import { PathSpeller } from './path-speller.js';
import { localDisk } from './privacy/disk.js';
import { randomId, type SpoolItem } from './spool/writer.js';

function startFolderOf(call: HookCall): string | undefined {
  return hookArgument('cwd') ?? projectFolderFromEnv(call);
}

/** The project and folders of each of these sessions. A ledger keeps a session's first such item. */
function placeItems(call: HookCall, starts: { session: string; at: string }[]): SpoolItem[] {
  const { home } = call;
  const startFolder = startFolderOf(call);
  if (!startFolder) return [];
  const cwd = new PathSpeller(startFolder, home).file(startFolder);
  const { project, aliases, root } = identifyProject(cwd);
  const folders = { project, aliases, root, cwd, home, ...resolveHomeLinks(home) };
  return starts.map(({ session, at }) => ({
    id: `${session}:place`,
    observation: { kind: 'place', session, at, ...folders },
  }));
}

/** Records the session's project without an event. It must be known before the model can remove the session's folder. */
export function recordPlace(call: HookCall): void {
  const items = placeItems(call, [{ session: call.session, at: call.at.toISOString() }]);
  if (items.length > 0) spoolItems(call, items);
}

/**
 * Appends events of one process to the spool, with the files that they name and their sessions' project.
 * @param readSource Gives a file as it was at the time of its event, if that is known.
 */
export function recordEvents(
  call: HookCall,
  events: Pick<HookCall, 'payload' | 'at'>[],
  readSource: (path: string, at: Date) => string | undefined,
): void {
  const { via, home } = call;
  const speller = new PathSpeller(startFolderOf(call) ?? home, home);
  const items = events.flatMap(({ payload, at }): SpoolItem[] => {
    const reported = toEventObservation(payload, via, at);
    if (!reported) return [];
    const event = { ...speller.observation(reported), client: claudeCodeVersionFromEnv() };
    const source = event.path && readSource(event.path, at);
    return [{ id: `${event.session}:event:${randomId()}`, observation: event, source }];
  });
  if (items.length === 0) return;
  const firstEvents = uniqueBy(items, ({ observation }) => observation.session).map((item) => item.observation);
  spoolItems(call, [...items, ...placeItems(call, firstEvents)]);
}

/** Records the event that a hook was run for. */
export function recordEvent(call: HookCall): void {
  recordEvents(call, [call], localDisk.readFile);
}
