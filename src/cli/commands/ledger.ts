import { parseCheckpoint } from '../../ledger/checkpoint.js';
import { prune } from '../../ledger/prune.js';
import { verify } from '../../ledger/verify.js';
import { type DatabaseFlag, expectEmbeddedLedger, ledgerPlaces, withLedger, withStoredLedger } from '../open-ledger.js';
import { forgetReports } from '../remembered-report.js';
import type { Screen } from '../terminal/layout.js';
import { printJson, printLines, printNotes, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { prunedView, verificationView } from '../views/ledger.js';
import { checkpointIn, cutoffOf } from './ledger-input.js';

interface Flags extends DatabaseFlag {
  json?: boolean;
}

function screen(): Screen {
  return screenFor({ cwd: process.cwd(), root: process.cwd(), home: ledgerPlaces().home }, true);
}

export async function runVerify({ checkpoint = [], json, database }: Flags & { checkpoint?: string[] }): Promise<void> {
  const outside = checkpoint.map(checkpointIn);
  if (database === undefined) expectEmbeddedLedger();
  const result = await withStoredLedger({ database }, (ledger) =>
    withProgress((onProgress) => verify(ledger, outside, onProgress)),
  );
  if (json) printJson({ schema: 1, ...result });
  else printLines(verificationView(result, screen()));
  if (!result.intact) process.exitCode = 1;
}

export function runCheckpoint({ json, database }: Flags): Promise<void> {
  return withLedger({ database }, async (ledger, { notes }) => {
    const note = await ledger.checkpoint();
    if (json) printJson({ schema: 1, ...parseCheckpoint(note), note });
    else process.stdout.write(note);
    printNotes(notes, screen());
  });
}

export function runKey({ json, database }: Flags): Promise<void> {
  return withStoredLedger({ database }, async ({ key: { origin, verifier } }) => {
    if (json) printJson({ schema: 1, origin, key: verifier });
    else printLines([verifier]);
  });
}

export function runPrune(flags: Flags & { before: string }): Promise<void> {
  const before = cutoffOf(flags.before);
  return withLedger(flags, async (ledger, { notes, data }) => {
    forgetReports(data);
    const pruned = await withProgress((onProgress) => prune(ledger, { before }, onProgress));
    if (flags.json) printJson({ schema: 1, before, ...pruned });
    else printLines(prunedView(pruned, before, screen(), flags.database !== undefined));
    printNotes(notes, screen());
  });
}

export function runRebuild(flags: DatabaseFlag): Promise<void> {
  return withStoredLedger(flags, async (ledger) => {
    forgetReports(ledgerPlaces().data);
    await withProgress((onProgress) => ledger.rebuild(onProgress));
    printLines(['All sessions and sums were worked out again from the log.']);
  });
}
