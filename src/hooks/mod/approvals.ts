import type { Engine, On } from './engine.js';
import { features } from './features.js';
import { forgetUnsentLaunchAnswer } from './instructions.js';
import { ask } from './relay.js';

// Claude Code keeps a mod's answers about attachments. When an approval changes them, it is told to ask again, which it
// does at the prompt after this one.

interface Host extends Engine {
  ui: Engine['ui'] & { invalidate(event: string): void };
}

export function registerApprovals(on: On): void {
  on<unknown, unknown, Host>('prompt.submit', {}, async ($, event, next) => {
    // After a failure the earlier answers stay, and the next prompt tries again.
    if ((await features($)).enforce && (await ask($, 'checkApprovals', {}).catch(() => false)))
      $.ui.invalidate('prompt.attachment');
    return next(event);
  });
  on<unknown, unknown, Host>('command.run', {}, async ($, event, next) => {
    const result = await next(event);
    forgetUnsentLaunchAnswer($);
    return result;
  });
}
