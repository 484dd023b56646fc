import type { JSX } from 'preact';
import type { Severity } from '../../src/base/config/codes.js';
import type { Finding } from '../../src/predict/finding.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatCount } from '../format.js';
import { FileLink } from './context-links.js';

/** In order of severity, the most severe first. */
const SEVERITIES: Record<Severity, { noun: string; tone: string }> = {
  error: { noun: 'error', tone: 'bad' },
  warning: { noun: 'warning', tone: 'warn' },
  info: { noun: 'hint', tone: 'info' },
};

export function countBySeverity(findings: Finding[]): string {
  const parts = Object.entries(SEVERITIES).flatMap(([severity, { noun }]) => {
    const { length } = findings.filter((finding) => finding.severity === severity);
    return length > 0 ? [formatCount(length, noun)] : [];
  });
  return parts.join(', ');
}

/** The CSS class for the most severe of the findings. */
export function severityClass(findings: Finding[]): string | undefined {
  return Object.entries(SEVERITIES).find(([severity]) => findings.some((each) => each.severity === severity))?.[1].tone;
}

export function FindingNote({ finding, isInline }: { finding: Finding; isInline?: boolean }): JSX.Element {
  const { severity, code, path, line, message, remedy, fixable, fingerprint } = finding;
  const { noun, tone } = SEVERITIES[severity];
  return (
    <div class={`context-finding ${tone}`}>
      <p>
        <span class={`tag ${tone}`}>{noun}</span>{' '}
        {!isInline && <FileLink name={path} line={line} finding={fingerprint} />} <span class="quiet path">{code}</span>
      </p>
      <p>
        {escapeControls(message)}{' '}
        <span class="quiet">
          {escapeControls(remedy)}
          {fixable && (
            <>
              {' '}
              Or run <code>briefed check --fix</code>.
            </>
          )}
        </span>
      </p>
    </div>
  );
}

export function CheckFindings({ findings }: { findings: Finding[] }): JSX.Element {
  return (
    <Card title="Findings">
      {findings.length === 0 ? (
        <p class="quiet">
          <code>briefed check --personal</code> finds nothing wrong.
        </p>
      ) : (
        <ScrollBox label="The list of findings">
          <ul class="context-list">
            {findings.map((finding) => (
              <li key={finding.fingerprint}>
                <FindingNote finding={finding} />
              </li>
            ))}
          </ul>
        </ScrollBox>
      )}
    </Card>
  );
}
