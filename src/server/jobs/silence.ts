import type { LedgerStore } from '../../observe/ledger/store.js';
import type { ExportSettings } from '../exporters/destination.js';
import { enqueueRecords } from '../exporters/queue.js';
import { MACHINES_KEY, silentMachineRecord } from '../exporters/records.js';
import { listSilentMachines } from '../silent-machines.js';

/** Queues a record for each silence that has not had one, and withdraws the unsent ones of machines that are back. */
export function queueSilentMachines(store: LedgerStore, settings: ExportSettings): Promise<void> {
  return store.write(async (db) => {
    const { silent } = await listSilentMachines(db, settings.silentDays);
    const records = silent.map((machine) => silentMachineRecord(machine, settings.silentDays));
    await enqueueRecords(db, [MACHINES_KEY], records, settings);
  });
}
