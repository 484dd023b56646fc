import { join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { invalidArgument } from '../../base/errors.js';
import { parseCheckpoint } from '../../observe/ledger/checkpoint.js';
import { ledgerKeyPath } from '../../observe/ledger/ledger.js';
import { moveLedger } from '../../observe/ledger/move.js';
import { openPostgres } from '../../observe/ledger/postgres.js';
import type { CheckpointFlags, KeyFlags, MoveFlags, NewFlags } from '../declare/ledger.js';
import { nonEmpty } from '../input.js';
import {
  type DatabaseFlag,
  expectEmbeddedLedger,
  ledgerPlaces,
  openNamedLedger,
  withStoredLedger,
  withUpdatedLedger,
} from '../open-ledger.js';
import { paragraph } from '../terminal/layout.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { movedView } from '../views/ledger.js';

const NEW_LOG_NOTICE = 'Started a new log. Checkpoints of an earlier log do not apply to it. Its public key is:';

export function runCheckpoint({ all, json, database }: CheckpointFlags): Promise<void> {
  return withUpdatedLedger({ all, database }, async (ledger, { notes, home }) => {
    const note = await ledger.checkpoint();
    if (json) printJson({ schema: 1, ...parseCheckpoint(note), note });
    else process.stdout.write(note);
    printAllNotes(notes, screenFor({ root: process.cwd(), home }));
  });
}

export function runKey({ json, database }: KeyFlags): Promise<void> {
  return withStoredLedger({ database }, async ({ key: { origin, verifier } }) => {
    if (json) printJson({ schema: 1, origin, key: verifier });
    else printLines([verifier]);
  });
}

export async function runNew({ json, database }: NewFlags): Promise<void> {
  const ledger = await openNamedLedger({ database }, { replace: true });
  await ledger.close();
  // The hooks' cache lists the manifests that are already recorded. The new log has none, so the cache must go.
  removePath(join(ledgerPlaces().data, 'cache'), { recursive: true, force: true });
  const { origin, verifier } = ledger.key;
  if (json) printJson({ schema: 1, origin, key: verifier });
  else printLines([...paragraph(screenFor(), NEW_LOG_NOTICE), `  ${verifier}`]);
}

export function runRebuild(flags: DatabaseFlag): Promise<void> {
  return withStoredLedger(flags, async (ledger) => {
    await withProgress((onProgress) => ledger.rebuild(onProgress));
    printLines(['All sessions and totals were recomputed from the log.']);
  });
}

export async function runMove(written: string | undefined, { json, database }: MoveFlags): Promise<void> {
  const url = nonEmpty('The URL', written ?? database);
  if (!url)
    throw invalidArgument('Name the database: briefed ledger move postgres://HOST/NAME, or set BRIEFED_DATABASE.');
  expectEmbeddedLedger();
  const target = await openPostgres(url);
  const { origin, root, checked } = await withStoredLedger({}, (source) =>
    withProgress((onProgress) => moveLedger(source, target, onProgress)),
  ).finally(() => target.close());
  if (json) printJson({ schema: 1, origin, root, copied: checked });
  else printLines(movedView(checked, ledgerKeyPath(ledgerPlaces().data), screenFor()));
}
