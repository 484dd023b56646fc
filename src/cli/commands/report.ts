import { realpathSync, statSync } from 'node:fs';
import { BriefedError, causeOf } from '../../config/errors.js';
import { modelFor } from '../../hosts/machine.js';
import type { LaunchOptions } from '../../loader/context.js';
import { limitsOf } from '../../loader/limits.js';
import type { Model } from '../../loader/model.js';
import type { Note } from '../../loader/types.js';
import { clientFor } from '../../loader/versions.js';
import type { ModelOf } from '../../reports/disagreements.js';
import { redact } from '../../reports/redact.js';
import { buildReport, type Today } from '../../reports/report.js';
import { sinceOf } from '../../reports/time.js';
import { placeOf } from '../../witness/place.js';
import { csvOf } from '../formats/csv.js';
import { withLedger } from '../open-ledger.js';
import { printJson, printLines, printNotes, printText, screenFor } from '../terminal/output.js';
import { counted } from '../terminal/text.js';
import { budgetVerdict, reportView } from '../views/report.js';

interface Flags {
  since?: string;
  all?: boolean;
  budget?: number;
  redact?: boolean;
  verbose?: boolean;
  json?: boolean;
  csv?: boolean;
}

/** The client records the real path of its folder. */
function realFolder(dir: string): string {
  let cause = 'ENOTDIR';
  try {
    if (statSync(dir).isDirectory()) return realpathSync.native(dir);
  } catch (error) {
    cause = causeOf(error);
  }
  throw new BriefedError(
    `"${dir}" is no folder that can be opened (${cause}). Give a folder of the project, or --all.`,
  );
}

/** Today's files. Starts that load alike share a model, as most sessions' do. */
function todayAt(root: string | undefined): Today {
  const models = new Map<string, Model>();
  const shared = (options: LaunchOptions): Model => {
    const key = JSON.stringify([options.cwd, clientFor(options.client).client.version, limitsOf(options.model, false)]);
    const model = models.get(key) ?? modelFor(options);
    models.set(key, model);
    return model;
  };
  const modelOf: ModelOf = ({ cwd, model, client }) => {
    try {
      return cwd === undefined ? undefined : shared({ cwd, model, client });
    } catch (error) {
      if (error instanceof BriefedError) return undefined; // Its folder is gone, or its client gave no version.
      throw error;
    }
  };
  return { model: root === undefined ? undefined : () => shared({ cwd: root }), modelOf };
}

function withoutNames(notes: Note[]): Note[] {
  return notes.length > 0
    ? [{ message: `${counted(notes.length, 'note')} on unread files left out by --redact.` }]
    : [];
}

export function run(dir: string, flags: Flags): Promise<void> {
  const since = flags.since === undefined ? undefined : sinceOf(flags.since, Date.now());
  const place = flags.all ? undefined : placeOf(realFolder(dir));
  return withLedger(async (ledger, { notes, home }) => {
    const whole = await buildReport(ledger, { place, since, budget: flags.budget }, todayAt(place?.root));
    const report = flags.redact ? redact(whole) : whole;
    // Across projects no path is relative, and no folder lies inside a NUL.
    const root = place?.root ?? '\0';
    const screen = screenFor({ cwd: root, root, home }, flags.verbose);
    if (flags.json) printJson(report);
    else if (flags.csv) printText(csvOf(report));
    else printLines(reportView(report, screen));

    const verdict = flags.csv && report.budget ? [{ message: budgetVerdict(report.budget) }] : [];
    printNotes([...verdict, ...(flags.redact ? withoutNames(notes) : notes)], { ...screen, all: true });
    if (report.budget?.passed === false) process.exitCode = 1;
  });
}
