import { allowSharesOf } from '../../../../base/network-share.js';
import type { HookCall } from '../../../../observe/sessions/hook-call.js';
import type { HookProject } from '../../../../observe/sessions/hook-project.js';
import { PathSpeller } from '../../../../observe/sessions/path-speller.js';
import { type Rewrite, type RewriteOccasion, recordRewrites } from '../../../../observe/sessions/record-rewrites.js';
import type { Judgement } from '../../../approval/judge.js';
import { Enforcer, type OfferedFile } from '../enforcer.js';
import { type AgentHistory, historyOf, rememberWithheld } from './history.js';

/** The session in which an event happens. */
export interface EventPlace {
  call: HookCall;
  /** The folder that the session started in. */
  project: HookProject;
  /** The worktree that the session has entered, or else `project`. */
  currentProject: HookProject;
}

/** What the decisions about the instruction files of one event share. */
export class InstructionEvent {
  readonly history: AgentHistory;
  readonly speller: PathSpeller;
  private readonly rewrites: Rewrite[] = [];
  private cachedEnforcer?: Enforcer;

  /** @param model The session's model, which decides where a long file is cut. */
  constructor(
    readonly place: EventPlace,
    readonly model?: string,
  ) {
    const { call, project, currentProject } = place;
    allowSharesOf([project.givenFolder, project.cwd, currentProject.cwd, call.home]);
    this.history = historyOf(call);
    this.speller = new PathSpeller(project.givenFolder, call.home);
  }

  /** Made on first use, so that an ordinary file needs no manifest to be read. */
  get enforcer(): Enforcer {
    this.cachedEnforcer ??= new Enforcer(this.place.call, this.place.project);
    return this.cachedEnforcer;
  }

  /** Notes, for the ledger and the user, that `sent` took the place of the file's text. Without `sent` it was withheld. */
  noteRewrite(occasion: RewriteOccasion, file: OfferedFile, judgement: Judgement, sent?: string): void {
    const { path, scope, text = '' } = file;
    this.enforcer.note(file, sent === undefined ? 'withheld' : 'replaced', judgement);
    this.rewrites.push({ occasion, path, scope, verdict: judgement.verdict, offered: text, sent });
  }

  /** Notes a signed import that was put into its importer's attachment. */
  noteAddedImport({ path, scope }: OfferedFile, sent: string): void {
    this.rewrites.push({ occasion: 'on-demand', path, scope, verdict: 'changed', offered: '', sent });
  }

  /** Records what was noted, and returns a notice for the user. */
  finish(occasion: string): string | undefined {
    const { call, project } = this.place;
    const withheld = this.rewrites.flatMap(({ path, sent }) => (path && sent === undefined ? [path] : []));
    rememberWithheld(call, project.cwd, withheld);
    recordRewrites(call, this.rewrites.splice(0));
    return this.cachedEnforcer?.finish(occasion);
  }
}
