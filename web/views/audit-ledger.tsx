import type { JSX } from 'preact';
import type { LedgerStatus, SilentMachines } from '../../src/server/api/audit.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatTime } from '../format.js';
import { currentHrefWith, Link, navigate } from '../navigation.js';

const OUTPUT_LABELS = { otlp: 'OTLP', webhook: 'Webhook' };
const SILENT_DAY_CHOICES = [1, 3, 7, 14, 30];

const formatEntries = (count: number): string => formatCount(count, 'entry', 'entries');

function describeLag({ lag, trust }: LedgerStatus): string {
  const parts = [
    trust === 'changed' && 'The trust files have changed since the last audit.',
    trust === 'unreadable' && 'Stopped, because the trust files cannot be read.',
    lag.since && `${formatCount(lag.sessions, 'session')} waiting, since ${formatTime(lag.since)}.`,
    lag.entries > 0 && `${formatEntries(lag.entries)} not scanned yet.`,
  ];
  return parts.filter(Boolean).join(' ') || 'Up to date.';
}

function OutputState({
  name,
  waiting,
  refused,
  problem,
  pausedUntil,
  disabled,
}: LedgerStatus['outputs'][number]): JSX.Element {
  return (
    <>
      <dt>{OUTPUT_LABELS[name]}</dt>
      <dd>
        {disabled && (
          <>
            <span class="tag bad">Disabled</span>{' '}
          </>
        )}
        {formatCount(waiting, 'record')} waiting. {refused > 0 && `${formatNumber(refused)} refused. `}
        {problem && (
          <span class="problem">
            {escapeControls(problem)} {pausedUntil && `The next try is not before ${formatTime(pausedUntil)}. `}
          </span>
        )}
        {(disabled || refused > 0) && (
          <>
            The records are kept. To send them, run <code>briefed outputs resume {name}</code>.
          </>
        )}
      </dd>
    </>
  );
}

export function LedgerCard({ ledger }: { ledger: LedgerStatus }): JSX.Element {
  const { size, key, checkpoint, outputs } = ledger;
  return (
    <Card title="The ledger" hint="This covers all projects, machines and periods.">
      <dl class="state">
        <dt>Size</dt>
        <dd>{formatEntries(size)}</dd>
        <dt>Audit</dt>
        <dd>{describeLag(ledger)}</dd>
        <dt>Checkpoint</dt>
        <dd>
          {checkpoint ? (
            <details>
              <summary>
                {formatEntries(checkpoint.size)}, signed {formatTime(checkpoint.at)}
              </summary>
              <pre>{checkpoint.note}</pre>
            </details>
          ) : (
            'None yet. One is signed each hour in which the log grows.'
          )}
        </dd>
        <dt>Key</dt>
        <dd class="path">{key}</dd>
        {outputs.map((output) => (
          <OutputState key={output.name} {...output} />
        ))}
        {outputs.length === 0 && (
          <>
            <dt>Outputs</dt>
            <dd>
              None. To add one, start the server with <code>--otlp URL</code> or <code>--webhook URL</code>.
            </dd>
          </>
        )}
      </dl>
    </Card>
  );
}

export function MachinesCard({ machines: { days, total, silent, listed } }: { machines: SilentMachines }): JSX.Element {
  const hint = `${formatNumber(silent)} of ${formatCount(total, 'machine')} with an ingest token sent nothing for ${formatCount(days, 'day')} or more.`;
  return (
    <Card title="Silent machines" hint={hint}>
      <label>
        Silent after
        <select
          value={days}
          onChange={({ currentTarget }) => navigate(currentHrefWith({ silent: currentTarget.value }))}
        >
          {[...new Set([...SILENT_DAY_CHOICES, days])].map((each) => (
            <option key={each} value={each}>
              {formatCount(each, 'day')}
            </option>
          ))}
        </select>
      </label>
      {silent > 0 && (
        <>
          <ScrollBox label="Machines">
            <table>
              <thead>
                <tr>
                  <th>Machine</th>
                  <th>Last seen</th>
                </tr>
              </thead>
              <tbody>
                {listed.map(({ name, seen, created }) => (
                  <tr key={name}>
                    <td class="path">
                      <Link href={currentHrefWith({ machine: name })}>{escapeControls(name)}</Link>
                    </td>
                    <td>{seen ? formatTime(seen) : `Never (token created ${formatTime(created)})`}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </ScrollBox>
          <p class="quiet">
            {silent > listed.length && `These are the ${formatNumber(listed.length)} seen most recently. `}
            Run <code>briefed doctor</code> on each machine, or <code>briefed token revoke</code> if it is no longer
            used.
          </p>
        </>
      )}
    </Card>
  );
}
