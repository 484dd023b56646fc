import { compareVersions } from '../../base/versions.js';
import type { Engine, On } from './engine.js';
import { installedFeatures } from './features.js';
import { ask } from './relay.js';

// `/briefed`, which shows what is in force without calling the model.

interface Host extends Engine {
  command: { register(command: { name: string; description: string }): Promise<unknown> };
}

interface AppendedRow {
  message: { content: { text?: string }[] };
}

const DESCRIPTION = 'Show which instructions are in force, what they cost, and what was lost or withheld';
const FIRST_VERSION_WITH_DISPLAY_ONLY_TEXT = '2.1.358';
const STORED_OUTPUT = '<local-command-stdout>Shown to the user only.</local-command-stdout>';

let isInteractive = false;
/** The output that Claude Code is about to store in the conversation. */
let unstoredOutput: string | undefined;

export function registerCommand(on: On): void {
  on<{ isInteractive: boolean }, unknown, Host>('session.start', {}, async ($, event, next) => {
    isInteractive = event.isInteractive;
    const { enforce, keep } = await installedFeatures($);
    if (enforce || keep) await $.command.register({ name: 'briefed', description: DESCRIPTION });
    return next(event);
  });
  on('command.run', { command: 'briefed' }, async ($) => {
    const text = await ask($, 'describeSession', {}).catch(
      ({ message }: Error) => `The session could not be read (${message}). Run briefed doctor.`,
    );
    // A log line never reaches the model, but plain `claude -p` does not print it.
    if (isInteractive) {
      $.ui.log(text);
      return {};
    }
    const { version } = await $.session.version();
    if (compareVersions(version, FIRST_VERSION_WITH_DISPLAY_ONLY_TEXT) < 0) unstoredOutput = text;
    return { text, isTextDisplayOnly: true };
  });
  // 2.1.300 ignores `isTextDisplayOnly`, and would send the output with the next prompt. It prints the original.
  on<AppendedRow, unknown>('session.append', { door: 'command' }, (_, event, next) => {
    const { message } = event;
    const [firstLine] = unstoredOutput?.split('\n') ?? [];
    if (!firstLine || !message.content.some(({ text }) => text?.includes(firstLine))) return next(event);
    unstoredOutput = undefined;
    return next({ ...event, message: { ...message, content: [{ type: 'text', text: STORED_OUTPUT } as object] } });
  });
}
