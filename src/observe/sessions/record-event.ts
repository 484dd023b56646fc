import { uniqueBy } from '../../base/collections.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { hookArgument } from '../../base/hook-argument.js';
import { claudeCodeVersionFromEnv, type HookCall, projectFolderFromEnv, spoolItems } from './hook-call.js';
import { toEventObservation } from './hook-event.js';
import { PathSpeller } from './path-speller.js';
import { localDisk } from './privacy/disk.js';
import { randomId, type SpoolItem } from './spool/writer.js';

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
  const startFolder = hookArgument('cwd') ?? projectFolderFromEnv(call);
  const speller = new PathSpeller(startFolder ?? home, home);
  const items = events.flatMap(({ payload, at }): SpoolItem[] => {
    const reported = toEventObservation(payload, via, at);
    if (!reported) return [];
    const event = { ...speller.observation(reported), client: claudeCodeVersionFromEnv() };
    const source = event.path && readSource(event.path, at);
    return [{ id: `${event.session}:event:${randomId()}`, observation: event, source }];
  });
  if (items.length === 0) return;
  if (startFolder) {
    const cwd = speller.file(startFolder);
    const { project, aliases, root } = identifyProject(cwd);
    const folders = { project, aliases, root, cwd, home, ...resolveHomeLinks(home) };
    const firstEvents = uniqueBy(items, ({ observation }) => observation.session).map((item) => item.observation);
    for (const { session, at } of firstEvents)
      items.push({ id: `${session}:place`, observation: { kind: 'place', session, at, ...folders } });
  }
  spoolItems(call, items);
}

/** Records the event that a hook was run for. */
export function recordEvent(call: HookCall): void {
  recordEvents(call, [call], localDisk.readFile);
}
