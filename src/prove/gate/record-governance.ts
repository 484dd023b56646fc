import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { checksum } from '../../base/checksum.js';
import { claudeDir } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { readSessionState, writeSessionState } from '../../base/session-state.js';
import { type HookCall, spoolItems, spoolStateName } from '../../observe/sessions/hook-call.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import { type HookProject, loaderBundle } from '../../observe/sessions/hook-project.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { randomId } from '../../observe/sessions/spool/writer.js';
import { sessionGate } from './gate-marker.js';
import type { Governance } from './governance.js';
import type { ExpectedFile } from './inventory.js';
import type * as LoaderExports from './loader-exports.js';

/** Keys expire and manifests retire without any file changing, so signatures are checked again after this long. */
const REVERIFY_AFTER_MS = 5 * 60_000;

/** The session's manifests and policy, or with `checkout` those of that repository below the session's folder. */
export function currentGovernance(
  call: HookCall,
  project: HookProject,
  isManaged = call.via === 'managed',
  checkout?: string,
): Governance {
  const { machine } = project;
  const cwd = checkout ?? project.cwd;
  const { home, managedDir } = machine;
  const environment = {
    ...identifyProject(cwd),
    cwd,
    home,
    managedDir,
    claudeDir: claudeDir(home, machine.env),
    data: call.data,
    isManaged,
    isBelowSession: checkout !== undefined,
    gateMode: sessionGate(call)?.mode,
  };
  const spool = { name: spoolStateName(call, 'manifest'), add: (items: ObservationItem[]) => spoolItems(call, items) };
  return project.cached(
    [spoolStateName(call, 'governance'), JSON.stringify(environment)],
    (watched) => ({
      head: loaderBundle<typeof LoaderExports>().loadGovernance(watched, environment, spool),
      body: null,
    }),
    ({ at }) => Math.abs(Date.now() - at) < REVERIFY_AFTER_MS,
  ).head;
}

/** A cheap test that lets hooks skip all verification in projects that use no manifest. */
export function hasManifest({ cwd, machine }: HookProject): boolean {
  const folders = [
    join(identifyProject(cwd).root, '.claude'),
    claudeDir(machine.home, machine.env),
    join(machine.managedDir, 'briefed'),
  ];
  return folders.some((folder) => existsSync(join(folder, 'briefed.lock')));
}

/** Records the session's manifests, policy and definitions for the ledger, if they have changed. */
export function recordGovernance(
  call: HookCall,
  { record }: Governance,
  definitionFiles?: ExpectedFile[],
  sourceOf?: (sha256: string) => string | undefined,
): void {
  const { payload, data, session } = call;
  const definitions = definitionFiles?.map(({ path, scope, sourceSha256 }) => ({ path, scope, sourceSha256 }));
  const key = { data, session, owner: spoolStateName(call, 'governed') };
  const [lastRecordSum, lastDefinitionsSum] = readSessionState<(string | undefined)[]>(key) ?? [];
  const recordSum = checksum(JSON.stringify(record));
  const definitionsSum = definitions ? checksum(JSON.stringify(definitions)) : lastDefinitionsSum;
  if (recordSum === lastRecordSum && definitionsSum === lastDefinitionsSum) return;
  const texts = Object.fromEntries(
    (definitions ?? [])
      .map(({ sourceSha256 }) => [sourceSha256, sourceOf?.(sourceSha256)])
      .filter(([, source]) => source !== undefined),
  );
  const turn = { session, at: call.at.toISOString(), promptId: nonEmptyString(payload.prompt_id) };
  const observation = { kind: 'governed', ...turn, ...record, definitions } as const;
  spoolItems(call, [{ id: `${session}:governed:${randomId()}`, observation, texts }]);
  writeSessionState(key, [recordSum, definitionsSum]);
}
