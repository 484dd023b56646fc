import { createLoader } from '../../loader/hosts/machine.js';
import { spelledAsLoaded } from '../../loader/loaded-spelling.js';
import { findClaude } from '../../observe/claude-code/executable.js';
import { estimateMeasurementCost, measure } from '../../observe/measure/measure.js';
import { textsToMeasure } from '../../observe/measure/texts.js';
import type { MeasureFlags } from '../declare/observe.js';
import { resolveFileArgument } from '../input.js';
import { confirm } from '../terminal/confirm.js';
import { printJson, printLines, screenFor } from '../terminal/output.js';
import { measurementView, priceView } from '../views/measure.js';

export async function run(files: string[], flags: MeasureFlags): Promise<void> {
  const loader = createLoader({ cwd: flags.dir, model: flags.model });
  const { context } = loader;
  const paths = files.map((file) => spelledAsLoaded(loader, resolveFileArgument(file, flags.dir)));
  const texts = textsToMeasure(loader, paths);
  const claude = findClaude(context, flags.claude);
  const screen = screenFor(context);
  const price = priceView(texts, estimateMeasurementCost(texts, flags.model), screen);
  process.stderr.write(`${price.join('\n')}\n`);
  if (!flags.yes) await confirm('Go ahead?', 'Nothing was spent');

  const measurement = await measure(context, claude, texts);
  if (flags.json) printJson(measurement);
  else printLines(measurementView(measurement, screen));
}
