import { parseManifest } from '../../manifest/format.js';
import type { Observation, Seen } from '../../witness/observation.js';

/**
 * Whether something that belongs to no session bears on an audit of some projects from a time on. Which manifest judges
 * a load depends on the signers that one trusts, so all that could are needed.
 */
export function bearsOn(observation: Observation, projects: Set<string | undefined>, from: string): boolean {
  if (observation.kind === 'manifest') return observation.scope !== 'project' || projects.has(observation.project);
  return (observation.kind === 'pruned' ? observation.ended : observation.at) >= from;
}

/** The texts that a manifest approves. A verdict or a diff can rest on one that only another session brought. */
export function approvedTexts({ sha256 }: Seen<'manifest'>, textOf: (sha256: string) => string | undefined): string[] {
  const manifest = parseManifest(textOf(sha256) ?? '');
  return typeof manifest === 'string' ? [] : manifest.files.flatMap((file) => [file.sha256, file.text ?? file.sha256]);
}
