import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readCollectorConfig } from '../../base/config/collector.js';
import { removePath, replaceFile } from '../../base/disk.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { HostFiles } from '../../loader/host-files.js';
import { managedTrustDir, readTrust, type Trust } from '../../prove/approval/trust.js';
import { TRUST_TERMS_SCHEMA } from '../../prove/approval/trust-changes.js';
import type { Audit } from '../../prove/audit/types.js';
import { COLLECTOR_WAIVER_SCHEMA } from '../../prove/waiver/collector-waiver.js';
import { type OutboxSender, responseJson } from './send.js';

// This machine's copy of the signers and policy that its collector audits by. Only audits read it. The gate never does,
// so neither the collector nor the network can let a text reach the model.

const MAX_RESPONSE_CHARACTERS = 64 << 20;

const COPY_SCHEMA = v.object({
  url: v.string(),
  /** When the collector last confirmed the copy. */
  at: v.string(),
  trust: v.object({
    ...TRUST_TERMS_SCHEMA.entries,
    version: v.string(),
    signaturesSeen: v.optional(v.record(v.string(), v.string())),
    collectorWaivers: v.optional(v.array(COLLECTOR_WAIVER_SCHEMA)),
  }),
});

export function collectorTrustPath(data: string): string {
  return join(data, 'collector-trust.json');
}

/** The copy as it was saved, which keeps any setting that only a later release knows. A damaged one is fetched again. */
function readSaved(data: string, url: string): v.InferInput<typeof COPY_SCHEMA> | undefined {
  const saved: unknown = orUndefined(() => JSON.parse(readFileSync(collectorTrustPath(data), 'utf8')));
  return v.is(COPY_SCHEMA, saved) && saved.url === url ? saved : undefined;
}

export function readCollectorTrust(data: string, url: string): v.InferOutput<typeof COPY_SCHEMA> | undefined {
  const saved = readSaved(data, url);
  return saved && v.parse(COPY_SCHEMA, saved);
}

/** Brings the copy up to date. After an unusable answer the old copy stays, and its time shows how old it is. */
export async function fetchCollectorTrust(sender: OutboxSender, url: string, data: string): Promise<void> {
  const known = readSaved(data, url)?.trust;
  const route = known ? `v1/trust?known=${encodeURIComponent(known.version)}` : 'v1/trust';
  const response = await sender.request(route, undefined, MAX_RESPONSE_CHARACTERS);
  // A collector of an earlier release has no such route.
  if (response.status === 404) removePath(collectorTrustPath(data), { force: true });
  const copy = { url, at: new Date().toISOString(), trust: response.status === 204 ? known : responseJson(response) };
  if ([200, 204].includes(response.status) && v.is(COPY_SCHEMA, copy))
    replaceFile(collectorTrustPath(data), `${JSON.stringify(copy)}\n`, 0o600);
}

/**
 * What this machine's own ledger is audited by: the copy from the organisation's collector, or else its own files. A
 * collector that the user chose may get only some projects, so its signers do not replace the user's.
 */
export function readAuditTrust(
  files: HostFiles,
  places: { data: string; managedData?: string; managedDir: string },
): { trust: Trust; judgedBy?: Audit['judgedBy'] } {
  const data = places.managedData ?? places.data;
  const collector = readCollectorConfig(managedTrustDir(places.managedDir));
  const copy = collector && readCollectorTrust(data, collector.url);
  if (!copy) return { trust: readTrust(files, places) };
  const { version: _, ...terms } = copy.trust;
  return { trust: { ...terms, signersPath: collectorTrustPath(data) }, judgedBy: { collector: copy.url, at: copy.at } };
}
