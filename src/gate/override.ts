import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Opens the gate in one project for a while. */
export interface Override {
  project: string;
  reason: string;
  until: string;
}

export const MAX_OVERRIDE_MINUTES = 24 * 60;

export function overridePath(data: string): string {
  return join(data, 'override.json');
}

/** The override that is in force in a project, if one is. */
export function overrideIn(data: string, project: string): Override | undefined {
  try {
    const override: Override = JSON.parse(readFileSync(overridePath(data), 'utf8'));
    const left = Date.parse(override.until) - Date.now();
    const holds = override.project === project && left > 0 && left <= MAX_OVERRIDE_MINUTES * 60_000;
    return holds && override.reason.trim() ? override : undefined;
  } catch {
    return undefined;
  }
}
