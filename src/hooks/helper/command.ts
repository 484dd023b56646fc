import { identifyProject } from '../../base/git/project-identity.js';
import { shortPath } from '../../base/paths.js';
import { describeInForce } from '../../observe/reports/in-force.js';
import { deriveLiveSession } from '../../observe/reports/live-session.js';
import type { Session } from './session.js';

export const commandHandlers = {
  /** The text of `/briefed`. */
  describeSession({ call, currentProject: { cwd } }: Session): string {
    const folders = { cwd, root: identifyProject(cwd).root, home: call.home };
    return describeInForce(deriveLiveSession(call), (path) => shortPath(path, folders));
  },
};
