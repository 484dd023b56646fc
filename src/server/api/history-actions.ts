import { readPriceOverrides } from '../../base/config/prices.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import type { Action, Sample, UnusedSource } from '../../observe/reports/actions/types.js';
import { buildReport } from '../../observe/reports/report.js';
import { HttpError, withErrorStatus } from '../access.js';
import type { ServerContext } from '../server-context.js';
import { type FilterQuery, resolveFilter } from './filter.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

export interface HistoryActions {
  /** The number of sessions in the period. */
  sessions: number;
  /** Absent if the period has no session. */
  sample?: Sample;
  /** Their commands work in the project's root. */
  actions: TruncatedList<Action>;
  unused: TruncatedList<UnusedSource>;
}

/** This has a route of its own because it analyses the project, which History's other figures should not wait for. */
export async function readHistoryActions(server: ServerContext, query: FilterQuery): Promise<HistoryActions> {
  const { local, ledger } = server;
  const { localProject: place, since } = await resolveFilter(server, query);
  if (!local || !place)
    throw new HttpError(404, "Actions need the project's files. Run briefed serve or briefed report in its folder.");
  const prices = withErrorStatus(409, () => readPriceOverrides(local.data));
  const { sessions, sample, actions, unused } = await buildReport(ledger, { place, since, prices }, thisMachine());
  return { sessions, sample, actions: truncateList(actions), unused: truncateList(unused) };
}
