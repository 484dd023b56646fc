import type { JSX } from 'preact';
import { waiverFaultSentence } from '../../src/prove/audit/wording.js';
import type { StoredFinding } from '../../src/server/jobs/findings.js';
import { escapeControls, formatTime } from '../format.js';
import { currentFilters } from '../navigation.js';
import { waiveCommand } from './audit-waive-command.js';

/** Shows a finding's waiver, or why its waiver no longer counts. */
export function WaiverNote({ finding: { waiver, waiverFault } }: { finding: StoredFinding }): JSX.Element | null {
  if (waiverFault) return <p class="problem">{escapeControls(waiverFaultSentence(waiverFault))}</p>;
  if (!waiver) return null;
  const { signer, at, until, reason } = waiver;
  return (
    <p>
      <span class="quiet">
        Waived by {escapeControls(signer)} on {formatTime(at)},{' '}
        {until ? `until ${formatTime(until)}` : 'with no expiry'}:
      </span>{' '}
      {escapeControls(reason)}
    </p>
  );
}

export function HowToWaive({ finding }: { finding: StoredFinding }): JSX.Element | null {
  const command = waiveCommand(finding, currentFilters());
  if (!command) return null;
  return (
    <details class="how-to-waive">
      <summary>How to waive</summary>
      <p>
        If you have reviewed this and accept it, run the command where this server runs. Fill in the words in capitals.
        KEY is a trusted SSH key, and <code>--until DATE</code> makes the waiver expire. It covers no later load.
      </p>
      <pre>{command}</pre>
    </details>
  );
}
