import { pathKey } from '../../base/paths.js';
import { liveAgentOf } from '../../keep/mod-route.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import { InstructionEvent } from '../../prove/gate/enforce/instructions/event.js';
import { historyOf } from '../../prove/gate/enforce/instructions/history.js';
import { LaunchEnforcement, type LaunchFile } from '../../prove/gate/enforce/instructions/launch-files.js';
import { type Answer, OnDemandEnforcement } from '../../prove/gate/enforce/instructions/on-demand.js';
import { RereadEnforcement } from '../../prove/gate/enforce/instructions/reread.js';
import { triggersOfToolCall } from '../../prove/gate/triggers.js';
import { decideOrOverride } from './override.js';
import type { Session } from './session.js';

// The messages that enforce instruction files.

interface ToolCall {
  tool: string;
  input: { file_path?: unknown; command?: unknown };
}

interface Attachment {
  type: keyof typeof ATTACHMENT_HANDLERS;
  text: string;
  model?: string;
  /** The context of each recent call or mention that brought a nested AGENTS.md. */
  contexts?: string[][];
}

const ATTACHMENT_HANDLERS = {
  nested_memory: (event, text) => new OnDemandEnforcement(event).enforceFile(text),
  hook_additional_context: (event, text, contexts) => new OnDemandEnforcement(event).enforceAgentsMds(text, contexts),
  edited_text_file: (event, text) => new RereadEnforcement(event).enforceChangeNote(text),
  file: (event, text) => new RereadEnforcement(event).enforceReadResult(text),
  compact_file_reference: (event, text) => new RereadEnforcement(event).enforceReference(text),
} satisfies Record<string, (event: InstructionEvent, text: string, contexts: string[][]) => Answer>;

function triggersOf({ call, project }: Session, { tool, input }: ToolCall): string[] {
  return triggersOfToolCall(tool, input, nonEmptyString(call.payload.cwd) ?? project.cwd, call.home);
}

export const instructionHandlers = {
  'instructions.launch'(session: Session, { files, model }: { files: LaunchFile[]; model?: string }) {
    return decideOrOverride(session, { files: undefined, mayMissFiles: false }, () => {
      const event = new InstructionEvent(session, model);
      const answer = new LaunchEnforcement(event).apply(files);
      session.notify(event.finish('launch'));
      const mayMissFiles = answer.affectsOnDemand || event.history.hasDifferences;
      return { files: answer.files, mayMissFiles };
    });
  },

  'instructions.attachment'(session: Session, { type, text, model, contexts = [] }: Attachment) {
    const answer = decideOrOverride<Answer>(session, text, () => {
      const event = new InstructionEvent(session, model);
      const enforced = ATTACHMENT_HANDLERS[type](event, text, contexts);
      session.notify(event.finish('on-demand'));
      return enforced;
    });
    return answer === text ? {} : { text: answer };
  },

  'instructions.call'(session: Session, toolCall: ToolCall): void {
    const { history, speller } = new InstructionEvent(session);
    history.noteTriggers(triggersOf(session, toolCall).map((path) => speller.file(path)));
  },

  'instructions.mention'(session: Session, { path, isAttached }: { path: string; isAttached: boolean }): void {
    const { history, speller } = new InstructionEvent(session);
    history.noteTriggers([speller.file(path)]);
    if (isAttached) history.mentions.push(pathKey(path));
  },

  'instructions.missing'(session: Session, toolCall: ToolCall & { model?: string }): string[] {
    const event = new InstructionEvent(session, toolCall.model);
    const triggers = triggersOf(session, toolCall).map((path) => event.speller.file(path));
    if (triggers.length === 0) return [];
    const kept = session.features.keep ? liveAgentOf(session.call) : undefined;
    const isKept = (path: string): boolean => kept?.hasKeptCopy(path) === true;
    const deliveries = new OnDemandEnforcement(event).deliverMissing(triggers, toolCall.tool === 'Read', isKept);
    session.notify(event.finish('on-demand'));
    if (deliveries.length > 0) kept?.noteDelivery(deliveries.map(({ file }) => file));
    return deliveries.map(({ text }) => text);
  },

  'instructions.compacted'(session: Session): void {
    historyOf(session.call).noteCompaction();
  },
};
