import { modelFor } from '../../hosts/machine.js';
import { explain } from '../../loader/explain.js';
import { fileArgument } from '../files.js';
import { type LaunchFlags, launchOptions } from '../flags.js';
import { printJson, printLines, printNotes, printText, screenFor } from '../terminal/output.js';
import { explanationView } from '../views/explain.js';
import { deliveredText } from '../views/text.js';

interface Flags extends LaunchFlags {
  touch?: string[];
  text?: boolean;
  afterCompact?: boolean;
  agent?: string;
  all?: boolean;
  json?: boolean;
}

export function run(dir: string, flags: Flags): void {
  const model = modelFor(launchOptions(dir, flags));
  const explanation = explain(model, { ...flags, touch: flags.touch?.map((file) => fileArgument(file, dir)) });
  const screen = screenFor(model.context, flags.all);
  if (flags.json) printJson(explanation);
  else if (flags.text) printText(deliveredText(explanation));
  else printLines(explanationView(explanation, screen));
  printNotes(explanation.notes, screen);
}
