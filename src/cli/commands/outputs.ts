import { BriefedError } from '../../base/errors.js';
import type { OutputName } from '../../observe/ledger/schema.js';
import { type OutputStatus, readOutputStatuses, resumeOutput } from '../../server/exporters/status.js';
import type { OutputsListFlags } from '../declare/serve.js';
import { type DatabaseFlag, withStoredLedger } from '../open-ledger.js';
import { paragraph } from '../terminal/layout.js';
import { printJson, printLines, screenFor } from '../terminal/output.js';

function describeOutput({ name, waiting, refused, disabled, problem, pausedUntil }: OutputStatus): string {
  return [
    `${name}: ${disabled ? 'disabled, ' : ''}${waiting} waiting, ${refused} refused.`,
    problem,
    pausedUntil && waiting > 0 && `The next try is not before ${pausedUntil}.`,
    (disabled || refused > 0) && `Fix the receiver, then run \`briefed outputs resume ${name}\`.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export async function runList(flags: OutputsListFlags): Promise<void> {
  const outputs = await withStoredLedger(flags, ({ store }) => store.read(readOutputStatuses));
  if (flags.json) return printJson({ schema: 1, outputs });
  const none = 'There is no output. Start `briefed serve` with `--otlp URL` or `--webhook URL`.';
  const lines = outputs.length > 0 ? outputs.map(describeOutput) : [none];
  printLines(lines.flatMap((line) => paragraph(screenFor(), line)));
}

export async function runResume(name: OutputName, flags: DatabaseFlag): Promise<void> {
  const { waiting, refused } = await withStoredLedger(flags, ({ store }) =>
    store.write(async (db) => {
      const output = (await readOutputStatuses(db)).find((each) => each.name === name);
      if (!output)
        throw new BriefedError('not-found', `This ledger has no ${name} output. See \`briefed outputs list\`.`);
      await resumeOutput(db, name);
      return output;
    }),
  );
  printLines([`Resumed the ${name} output, with ${waiting + refused} waiting.`]);
}
