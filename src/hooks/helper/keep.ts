import { mayForbid } from '../../base/config/unparsed.js';
import { orUndefined } from '../../base/or-undefined.js';
import { answerKeepEvent } from '../../keep/answer.js';
import { mayChangeUnnamedFiles } from '../../keep/changes.js';
import { liveAgentOf, MOD_ROUTE, restartTracking } from '../../keep/mod-route.js';
import { type Offer, withoutSecondCopies, withoutSecondRestore } from '../../keep/offered-files.js';
import { type HookReply, newNoticesOf } from '../../keep/reply.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import { labelStartOf } from '../../observe/sessions/injected-context.js';
import { PathSpeller } from '../../observe/sessions/path-speller.js';
import { extractToolCall } from '../../observe/sessions/transcripts/calls.js';
import { ENFORCING_KEEP_GATE } from '../../prove/gate/enforce/keep-gate.js';
import { KEEP_GATE } from '../../prove/gate/keep-gate.js';
import { debugLog } from '../debug.js';
import type { Session } from './session.js';

// keep's messages. Where a command hook has the same event, the payload is the one that it would get.

type KeepAnswer = Pick<HookReply, 'refusal' | 'context'>;

function answer(session: Session): KeepAnswer & { hasFailed: boolean } {
  const { call, features } = session;
  const gate = features.enforce ? ENFORCING_KEEP_GATE : KEEP_GATE;
  const { refusal, context, notices, error } = answerKeepEvent(call, MOD_ROUTE, gate);
  if (error) debugLog(call, error);
  // Claude Code shows the mod's name before each notice.
  session.notify(newNoticesOf(call, notices, ''));
  return { refusal, context, hasFailed: error !== undefined };
}

function spellerOf({ call, project }: Session): PathSpeller {
  return new PathSpeller(project.givenFolder, call.home);
}

function cwdOf({ call, project }: Session): string {
  return nonEmptyString(call.payload.cwd) ?? project.cwd;
}

function noteCall(session: Session): void {
  const { call } = session;
  const { tool_use_id: id, tool_name: name, tool_input: input } = call.payload;
  const found = orUndefined(() => extractToolCall({ id, name, input }, cwdOf(session), call.home));
  const spelled = found && spellerOf(session).observation({ kind: 'request', calls: [found] }).calls[0];
  liveAgentOf(call).noteCall(spelled);
}

export const keepHandlers = {
  /**
   * @param input `labels` are the starts of keep's labels in the conversation, as JSON has them.
   * @returns Whether a call must be refused if it cannot be checked.
   */
  keepPrompt(session: Session, { labels }: { labels?: string[] }): boolean {
    const agent = liveAgentOf(session.call);
    agent.endMessage();
    if (labels) agent.forgetKeptCopies((path) => !labels.includes(JSON.stringify(labelStartOf(path)).slice(1, -1)));
    return mayForbid([session.project.cwd, cwdOf(session)]);
  },

  /** `mayChangeMore` asks for the call's end as well. */
  keepBeforeCall(session: Session): KeepAnswer & { mayChangeMore: boolean } {
    const { call } = session;
    const agent = liveAgentOf(call);
    agent.noteCall(undefined);
    const { refusal, context } = answer(session);
    noteCall(session);
    if (refusal) agent.noteFailure(String(call.payload.tool_use_id));
    const tool = { tool: String(call.payload.tool_name), input: call.payload.tool_input, cwd: cwdOf(session) };
    const mayChangeMore = !refusal && orUndefined(() => mayChangeUnnamedFiles(tool, call.home, true)) === true;
    return { refusal, context, mayChangeMore };
  },

  /** The end of a script, the start of a subagent, a resume or a compaction. */
  keepEvent(session: Session): KeepAnswer {
    const { call } = session;
    const { source } = call.payload;
    if (source === 'resume' || source === 'fork') restartTracking(call);
    const { context, hasFailed } = answer(session);
    // Otherwise the copies from before the compaction would still count, and Claude Code's own would be suppressed.
    if (hasFailed && source === 'compact') liveAgentOf(call).noteCompaction({ files: [], named: [] });
    return { context };
  },

  keepOffer(session: Session, offer: Offer & { isRead: boolean }): string | null {
    const { call } = session;
    const speller = spellerOf(session);
    const filter = offer.isRead ? withoutSecondRestore : withoutSecondCopies;
    return filter(call, liveAgentOf(call), offer, (path) => speller.instructionFile(path));
  },

  keepRead: noteCall,

  keepMention(session: Session, { path }: { path: string }): void {
    liveAgentOf(session.call).noteMention(spellerOf(session).file(path));
  },

  keepCallFailed({ call }: Session, { id }: { id: string }): void {
    liveAgentOf(call).noteFailure(id);
  },

  keepMessageEnded({ call }: Session, { isAnswer }: { isAnswer: boolean }): void {
    if (isAnswer) liveAgentOf(call).noteAnswer();
    else liveAgentOf(call).endMessage();
  },
};
