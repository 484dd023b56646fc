import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readKey } from '../../src/ledger/key.js';
import { formatManifest } from '../../src/manifest/format.js';
import { Folder } from '../../src/reports/bundle/folder.js';
import { sealFiles } from '../../src/reports/bundle/seal.js';
import { writeFiles } from '../../src/reports/bundle/write-log.js';
import { manifestItem } from '../../src/witness/manifest-item.js';
import { sha256Of } from '../../src/witness/texts.js';
import { SOURCE, sessionItems, withLedger } from '../ledger/support.js';
import { signer as keyPair } from '../support/signing.js';

export const PROJECT = 'example.com/acme/app';
export const TEXT = 'Be brief.';
export const AT = '2026-03-01T10:00:00.000Z';

/** A ledger with a signed manifest, two sessions of its project and one of another. The auditor has only the keys. */
export async function recorded(database = undefined) {
  const made = await withLedger({}, database);
  const { ledger, data, top, cwd, git, write, path } = made;
  git('init');
  git('remote', 'add', 'origin', `https://${PROJECT}`);
  const signer = (name) => {
    const { key, publicKey } = keyPair(made, name);
    write({ [`${name}.signers`]: `${name}@example.com ${readFileSync(publicKey, 'utf8')}` });
    return key;
  };
  const routes = [{ scope: 'Project', reason: 'session_start' }];
  const files = [{ path: 'CLAUDE.md', kind: 'memory', sha256: sha256Of(`${TEXT}\n`), text: sha256Of(TEXT), routes }];
  const text = formatManifest({ briefed: 1, scope: 'project', project: PROJECT, files });
  const sign = ['-q', '-Y', 'sign', '-n', `briefed:${PROJECT}`, '-f', signer('lead')];
  const signature = execFileSync('ssh-keygen', sign, { input: text, encoding: 'utf8' });
  writeFileSync(join(data, 'allowed_signers'), readFileSync(path('lead.signers')));

  const add = (id, at, more = {}) => ledger.append(sessionItems(id, at, { project: PROJECT, ...more }), SOURCE);
  await ledger.append(
    [manifestItem({ scope: 'project', project: PROJECT, text, signature }, [`${TEXT}\n`], AT)],
    SOURCE,
  );
  await add('first', AT);
  write({ held: await ledger.checkpoint(), key: `${ledger.key.verifier}\n` });
  await add('other', AT, { project: 'example.com/acme/secret', text: 'A secret.', sha: 'eeee111' });
  await add('second', '2026-03-05T10:00:00.000Z', { sha: 'ffff222' });

  const run = (args, env = {}) => {
    const { status, stdout, stderr } = made.run(['ledger', ...args], { env: { COLUMNS: '120', ...env } });
    return { status, text: (stdout + stderr).replaceAll(cwd, '.').replaceAll('\\', '/'), stdout };
  };
  const elsewhere = { BRIEFED_HOME: join(top, 'elsewhere'), TZ: 'Asia/Tokyo', LANG: 'de_DE.UTF-8' };
  const verify = (bundle, ...more) =>
    run(['verify', bundle, '--key', 'key', '--signers', 'lead.signers', ...more], elsewhere);
  return {
    ...made,
    ...{ add, signer, verify },
    export: (...args) => run(['export', ...args]),
    verified: (...args) => JSON.parse(verify(...args, '--json').stdout),
    /** What the holder of the ledger's key can do. */
    reseal: (bundle) => {
      for (const name of ['SHA256SUMS', 'SHA256SUMS.note']) rmSync(join(bundle, name));
      writeFiles(bundle, sealFiles(new Folder(bundle), readKey(join(data, 'ledger.key'))));
    },
  };
}

export function edit(bundle, file, change) {
  writeFileSync(join(bundle, file), change(readFileSync(join(bundle, file), 'utf8')));
}
