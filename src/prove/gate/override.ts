import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { orUndefined } from '../../base/or-undefined.js';

/** Opens the gate in one project for a while. */
export interface GateOverride {
  project: string;
  reason: string;
  until: string;
}

export const MAX_OVERRIDE_MINUTES = 24 * 60;

/**
 * A full disk can usually still create an empty file. The name of such a marker file holds the whole override: its end
 * time in milliseconds, the project's hash, and the reason.
 */
const MARKER_NAME = /^override\.(\d{1,15})\.([0-9a-f]{32})\.([\w-]+)$/;
/** The longest reason that keeps a marker's name within 255 bytes. */
const MAX_MARKER_REASON_BYTES = 140;

export function overridePath(data: string): string {
  return join(data, 'override.json');
}

function projectHash(project: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', project).slice(0, 32);
}

function markersIn(data: string): string[] {
  return existsSync(data) ? readdirSync(data).filter((name) => MARKER_NAME.test(name)) : [];
}

export function writeOverrideMarker(data: string, { project, reason, until }: GateOverride): void {
  const bytes = Buffer.alloc(MAX_MARKER_REASON_BYTES);
  const shortReason = bytes.toString('base64url', 0, bytes.write(reason));
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const name = `override.${Date.parse(until)}.${projectHash(project)}.${shortReason}`;
  writeFileSync(join(data, name), '', { mode: 0o600 });
}

export function removeOverride(data: string): void {
  for (const name of markersIn(data)) removePath(join(data, name), { force: true });
  removePath(overridePath(data), { force: true });
}

function readStoredOverride(data: string, project: string): GateOverride {
  const [, until, hash, reason = ''] = MARKER_NAME.exec(markersIn(data)[0] ?? '') ?? [];
  if (hash !== projectHash(project)) return JSON.parse(readFileSync(overridePath(data), 'utf8'));
  return { project, reason: Buffer.from(reason, 'base64url').toString(), until: new Date(Number(until)).toISOString() };
}

/** The project's current override. A missing or damaged file means that there is none. */
export function activeOverride(data: string, project: string): GateOverride | undefined {
  return orUndefined(() => {
    const override = readStoredOverride(data, project);
    const remainingMs = Date.parse(override.until) - Date.now();
    const isCurrent = remainingMs > 0 && remainingMs <= MAX_OVERRIDE_MINUTES * 60_000;
    return isCurrent && override.project === project && override.reason.trim() ? override : undefined;
  });
}
