import { INJECTED_PREFIX } from '../observe/sessions/injected-context.js';
import { listFilesToRead, packFiles } from './pack.js';
import type { DeliveryLimits } from './route.js';
import type { DeliverableFile } from './rule.js';

// What the model is told when it gets the rules for a change.

interface ChangeDelivery {
  /** The reason for refusing the call, if it is refused. */
  refusal?: string;
  context?: string;
  /** The files whose text is sent. */
  files: DeliverableFile[];
  filesInRefusal: DeliverableFile[];
}

const REFUSAL_INTRO =
  'Nothing is wrong with this call, but it was not run: you did not have the instructions for the files that it changes.';
const RETRY_ADVICE = 'Make the call again, and change it if they require that.';
const INTRODUCTIONS = {
  refuse: 'These instructions apply to the files that you are about to change.',
  advise: 'These instructions apply to the files that this call changed. Check your change against them.',
};

/** The refusal for later calls of the same message, which the model also wrote without the instructions. */
export const SAME_MESSAGE_REFUSAL = `${INJECTED_PREFIX}${REFUSAL_INTRO} They came with the result of an earlier call of this message. ${RETRY_ADVICE}`;

/** Sends the missing rules as context if they fit, or else as the reason for the refusal, or else by name only. */
export function planChangeDelivery(
  missing: DeliverableFile[],
  mode: 'refuse' | 'advise',
  limits: DeliveryLimits,
): ChangeDelivery {
  const { outputs, files, named } = packFiles(missing, {
    introduction: INTRODUCTIONS[mode],
    hooks: 1,
    maxLength: limits.context,
  });
  if (mode === 'advise') return { context: outputs[0], files, filesInRefusal: [] };
  const refusal = `${INJECTED_PREFIX}${REFUSAL_INTRO} They are attached. ${RETRY_ADVICE}`;
  if (named.length === 0 || limits.reason <= limits.context)
    return { refusal, context: outputs[0], files, filesInRefusal: [] };

  const inReason = packFiles(missing, {
    introduction: `${REFUSAL_INTRO} They are given or named below. ${RETRY_ADVICE}`,
    hooks: 1,
    maxLength: limits.reason,
  });
  const introduction = `${INJECTED_PREFIX}Instructions apply to the files that you are about to change. The refusal holds them, unless another hook's took its place.`;
  const room = limits.context - introduction.length - 2;
  const context = `${introduction}\n\n${listFilesToRead(missing, room, 'Read each of these that you did not get:')}`;
  return { refusal: inReason.outputs[0], context, files: inReason.files, filesInRefusal: inReason.files };
}
