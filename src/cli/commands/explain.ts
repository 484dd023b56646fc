import { dataDir } from '../../base/folders.js';
import { explain } from '../../loader/explain.js';
import { createLoader } from '../../loader/hosts/machine.js';
import { withLastObserved } from '../../observe/reports/last-observed.js';
import type { ExplainFlags } from '../declare/predict.js';
import { launchOptions, resolveTouchArgument } from '../input.js';
import { sections } from '../terminal/layout.js';
import { printJson, printLines, printNotes, printText, screenFor } from '../terminal/output.js';
import { keepView } from '../views/compaction.js';
import { explanationText, explanationView } from '../views/explain.js';
import { versionChoiceView } from '../views/version-choice.js';

export async function run(dir: string, flags: ExplainFlags): Promise<void> {
  const loader = createLoader(launchOptions(dir, flags));
  const prediction = explain(loader, { ...flags, touch: flags.touch?.map((file) => resolveTouchArgument(file, dir)) });
  const data = dataDir(loader.context.home, process.env);
  const explanation = { ...prediction, context: await withLastObserved(prediction.context, loader.context, data) };
  const keep =
    flags.afterCompact && !flags.agent
      ? (await import('../../keep/preview.js')).previewKeep(loader, explanation)
      : undefined;
  const screen = screenFor(loader.context, flags.all);
  if (flags.json) printJson({ ...explanation, keep });
  else if (flags.text) printText(explanationText(explanation));
  else {
    const keepLines = keep ? keepView(keep, screen) : [];
    printLines(sections(explanationView(explanation, screen), keepLines, versionChoiceView(explanation, screen)));
  }
  printNotes([...explanation.notes, ...(keep?.problems ?? []).map((message) => ({ message }))], screen);
}
