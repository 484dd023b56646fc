import type { JSX } from 'preact';
import { describeTrustChange } from '../../src/prove/approval/trust-wording.js';
import type { StoredAudit } from '../../src/server/api/audit.js';
import { Card } from '../components.js';
import { escapeControls, formatNumber, formatTime } from '../format.js';

export function TrustChanges({ total, listed }: StoredAudit['trustChanges']): JSX.Element | null {
  if (total === 0) return null;
  return (
    <Card title="Changes of signers and policy" hint="Every load is judged by the latest state.">
      {listed.map((change) => (
        <p key={`${change.at} ${change.kind} ${change.subject}`} class="trust-change">
          {formatTime(change.at)}: {escapeControls(describeTrustChange(change))}
        </p>
      ))}
      {total > listed.length && (
        <p>
          And {formatNumber(total - listed.length)} earlier ones, which <code>briefed audit --verbose</code> lists.
        </p>
      )}
    </Card>
  );
}
