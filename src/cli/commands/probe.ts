import { probe } from '../../observe/probe/probe.js';
import { createProbeLoader } from '../../observe/probe/probe-loader.js';
import type { ProbeFlags } from '../declare/observe.js';
import { resolveTouchArgument } from '../input.js';
import { printJson, printLines, printNotes, screenFor } from '../terminal/output.js';
import { probeView } from '../views/probe.js';

export async function run(dir: string, flags: ProbeFlags): Promise<void> {
  const loader = createProbeLoader({ cwd: dir, model: flags.model });
  const result = await probe(loader, { ...flags, touch: flags.touch?.map((file) => resolveTouchArgument(file, dir)) });
  const screen = screenFor(loader.context, flags.all);
  if (flags.json) printJson(result);
  else printLines(probeView(result, screen));
  printNotes(result.notes, screen);
  if (!result.agrees) process.exitCode = 1;
}
