import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { claudeDir } from '../../base/folders.js';
import type { HelperMessage, HelperSetup } from '../../base/helper-protocol.js';
import type { ModFeatures } from '../../base/mod-options.js';
import { allowSharesOf } from '../../base/network-share.js';
import { isSamePath } from '../../base/paths.js';
import { projectFolderName } from '../../loader/project-folder.js';
import { type HookCall, toHookCall } from '../../observe/sessions/hook-call.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import { HookProject } from '../../observe/sessions/hook-project.js';

/** Only classic events name the transcript, and entering a worktree moves it to the folder that is named after that. */
function findTranscript({ payload, root }: HelperMessage, { variables }: HelperSetup): string {
  const named = nonEmptyString(payload.transcript_path);
  if (named && existsSync(named)) return named;
  const home = (process.platform === 'win32' ? variables.USERPROFILE : variables.HOME) ?? '';
  const usual = join(claudeDir(home, variables), 'projects', projectFolderName(root), `${payload.session_id}.jsonl`);
  return named && !existsSync(usual) ? named : usual;
}

/**
 * The session as one message sees it. Each message gets a new one, so nothing in it goes stale. The helper can be
 * restarted at any time, so what must last belongs in `base/session-state.ts`.
 */
export class Session {
  /** What a command hook would have for this event. `call.agent` is the subagent. */
  readonly call: HookCall;
  readonly features: ModFeatures;
  private readonly root: string;
  private started?: HookProject;
  private current?: HookProject;

  constructor(
    message: HelperMessage,
    setup: HelperSetup,
    private readonly notices: string[],
  ) {
    const payload = { ...message.payload, transcript_path: findTranscript(message, setup) };
    this.call = toHookCall(payload, new Date(message.atMs), setup.variables);
    this.features = setup.features;
    this.root = message.root;
    allowSharesOf([message.root, this.call.home, nonEmptyString(message.payload.cwd) ?? message.root]);
  }

  /** The project of the folder that the session started in. */
  get project(): HookProject {
    this.started ??= new HookProject(this.call);
    return this.started;
  }

  /** The project whose rules Claude Code loads now: the worktree that the session has entered, or else `project`. */
  get currentProject(): HookProject {
    const { project, root } = this;
    this.current ??= isSamePath(root, project.givenFolder) ? project : new HookProject(this.call, root);
    return this.current;
  }

  /** Shows a text to the user, and not to the model. It arrives even if the handler then throws. */
  notify(notice: string | undefined): void {
    if (notice) this.notices.push(notice.replace(/[^\P{Cc}\n]/gu, '\uFFFD'));
  }
}
