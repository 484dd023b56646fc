import { identifyProject } from '../../base/git/project-identity.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { hookArgument } from '../../base/hook-argument.js';
import { claudeCodeVersionFromEnv, type HookCall, projectFolderFromEnv, spoolItems } from './hook-call.js';
import { toEventObservation } from './hook-event.js';
import { PathSpeller } from './path-speller.js';
import { localDisk } from './privacy/disk.js';
import { randomId, type SpoolItem } from './spool/writer.js';

/** Appends a hook's event to the spool, with the file that it names and the session's project. */
export function recordEvent(call: HookCall): void {
  const { payload, at, via, home } = call;
  const reported = toEventObservation(payload, via, at);
  if (!reported) return;
  const startFolder = hookArgument('cwd') ?? projectFolderFromEnv(call);
  const speller = new PathSpeller(startFolder ?? home, home);
  const event = speller.observation(reported);
  const { session } = event;
  event.client = claudeCodeVersionFromEnv();
  const source = event.path && localDisk.readFile(event.path);
  const items: SpoolItem[] = [{ id: `${session}:event:${randomId()}`, observation: event, source }];
  if (startFolder) {
    const cwd = speller.file(startFolder);
    const { project, aliases, root } = identifyProject(cwd);
    const place = { kind: 'place', session, at: event.at, project, aliases, root, cwd, home } as const;
    items.push({ id: `${session}:place`, observation: { ...place, ...resolveHomeLinks(home) } });
  }
  spoolItems(call, items);
}
